// NIST's five primes, and the terms whose sum reduces a product modulo each (Solinas, "Generalized
// Mersenne numbers").
package solinas_pkg;

  localparam int WordBits = 32;
  localparam int MaxBits = 521;
  localparam int Added = 8;  // terms, of which a prime leaves some zero
  localparam int Terms = Added + 4;  // the rest are subtracted

  typedef logic [WordBits-1:0] word_t;
  typedef logic [MaxBits-1:0] term_t;
  typedef logic [2*MaxBits-1:0] product_t;

  typedef enum logic [2:0] {
    P192,
    P224,
    P256,
    P384,
    P521
  } prime_e;

  function automatic logic [4:0] words(prime_e prime);
    case (prime)
      P192:    return 6;
      P224:    return 7;
      P256:    return 8;
      P384:    return 12;
      default: return 17;
    endcase
  endfunction

  function automatic term_t term(prime_e prime, logic [3:0] index, product_t product);
    localparam word_t Z = '0;
    word_t [23:0] c;
    c    = product[24*WordBits-1:0];
    term = '0;
    case (prime)
      P192:
      case (index)
        0:       term[191:0] = c[5:0];
        1:       term[191:0] = {Z, Z, c[7:6], c[7:6]};
        2:       term[191:0] = {c[9:8], c[9:8], Z, Z};
        3:       term[191:0] = {3{c[11:10]}};
        default: ;
      endcase
      P224:
      case (index)
        0:       term[223:0] = c[6:0];
        1:       term[223:0] = {c[10:7], {3{Z}}};
        2:       term[223:0] = {Z, c[13:11], {3{Z}}};
        8:       term[223:0] = c[13:7];
        9:       term[223:0] = {{4{Z}}, c[13:11]};
        default: ;
      endcase
      P256:
      case (index)
        0:       term[255:0] = c[7:0];
        1, 2:    term[255:0] = {c[15:11], {3{Z}}};
        3, 4:    term[255:0] = {Z, c[15:12], {3{Z}}};
        5:       term[255:0] = {c[15:14], {3{Z}}, c[10:8]};
        6:       term[255:0] = {c[8], c[13], c[15:13], c[11:9]};
        8:       term[255:0] = {c[10], c[8], {3{Z}}, c[13:11]};
        9:       term[255:0] = {c[11], c[9], Z, Z, c[15:12]};
        10:      term[255:0] = {c[12], Z, c[10:8], c[15:13]};
        11:      term[255:0] = {c[13], Z, c[11:9], Z, c[15:14]};
        default: ;
      endcase
      P384:
      case (index)
        0:       term[383:0] = c[11:0];
        1, 2:    term[383:0] = {{5{Z}}, c[23:21], {4{Z}}};
        3:       term[383:0] = c[23:12];
        4:       term[383:0] = {c[20:12], c[23:21]};
        5:       term[383:0] = {c[19:12], c[20], Z, c[23], Z};
        6:       term[383:0] = {{4{Z}}, c[23:20], {4{Z}}};
        7:       term[383:0] = {{6{Z}}, c[23:21], Z, Z, c[20]};
        8:       term[383:0] = {c[22:12], c[23]};
        9:       term[383:0] = {{7{Z}}, c[23:20], Z};
        10:      term[383:0] = {{7{Z}}, c[23], c[23], {3{Z}}};
        default: ;
      endcase
      default:
      case (index)
        0:       term = product[0+:MaxBits];
        1:       term = product[MaxBits+:MaxBits];
        default: ;
      endcase
    endcase
  endfunction

endpackage
