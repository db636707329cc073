"""The warden's instruction set, its assembler and its program."""
