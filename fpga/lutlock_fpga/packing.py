from collections.abc import Mapping


def pack(record: object, widths: Mapping[str, int]) -> int:
    """The named fields of `record` as one word, the first at the top."""
    word = 0
    for name, bits in widths.items():
        value: int = getattr(record, name)
        if not 0 <= value < 1 << bits:
            raise ValueError(f"{name}={value} does not fit in {bits} bits")
        word = word << bits | value
    return word
