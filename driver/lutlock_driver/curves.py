"""The curves, as SEC 2 defines them. Microcode and the RTL's constants are generated from here."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Curve:
    """y² = x³ + ax + b over the integers mod p, with a generator (gx, gy) of prime order n."""

    name: str
    wire_id: int
    """This curve's bit in a device's list of curves."""
    p: int
    a: int
    b: int
    gx: int
    gy: int
    n: int

    @property
    def size(self) -> int:
        """Bytes in a coordinate or a scalar."""
        return (self.p.bit_length() + 7) // 8


SECP256K1 = Curve(
    name="secp256k1",
    wire_id=0,
    p=2**256 - 2**32 - 977,
    a=0,
    b=7,
    gx=0x79BE667EF9DCBBAC55A06295CE870B07029BFCDB2DCE28D959F2815B16F81798,
    gy=0x483ADA7726A3C4655DA4FBFC0E1108A8FD17B448A68554199C47D08FFB10D4B8,
    n=0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFEBAAEDCE6AF48A03BBFD25E8CD0364141,
)

CURVES = (SECP256K1,)
