"""What a key or an alias may be called, and how a caller refers to a key.

No name is shaped like an id, so a reference is never ambiguous.
"""

import re

from lutlock_service.errors import Code, Refusal

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,127}")
_ID = re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")


def is_id(reference: str) -> bool:
    return len(reference) == 36 and _ID.fullmatch(reference) is not None


def is_name(text: str) -> bool:
    return _NAME.fullmatch(text) is not None and not is_id(text)


def taken() -> Refusal:
    return Refusal(
        Code.NAME_TAKEN, "A key or an alias has had that name, and names are never reused."
    )


def read_name(text: str) -> str:
    name = text.strip()
    if not _NAME.fullmatch(name):
        raise Refusal(
            Code.INVALID_NAME,
            "name must be 1 to 128 ASCII letters, digits, dots, hyphens and underscores, "
            "and start with a letter or a digit.",
        )
    if is_id(name):
        raise Refusal(Code.INVALID_NAME, "name must not be shaped like a UUID, as ids are.")
    return name


def read_reference(text: str) -> str:
    """A key's id, name or alias, as it is stored."""
    reference = text.strip()
    return reference.lower() if is_id(reference) else reference
