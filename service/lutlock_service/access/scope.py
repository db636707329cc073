"""The keys that a token can see: exact names, and prefixes that end in `*`.

A scope is matched against a key's own name, which never changes, and never against an alias. A key
with no name is only in the scope `*`.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

from lutlock_service.errors import Code, Refusal
from lutlock_service.keys import names

EVERYTHING = "*"


@dataclass(frozen=True)
class Scope:
    patterns: tuple[str, ...]
    """In the order of the names that they match. None overlaps another."""

    @staticmethod
    def read(patterns: Iterable[str]) -> Scope:
        """From a caller's words."""
        kept: list[str] = []
        for pattern in sorted(map(_read_pattern, patterns), key=_prefix_first):
            if not Scope(tuple(kept[-1:])).covers(pattern):
                kept.append(pattern)
        return Scope(tuple(kept))

    def __str__(self) -> str:
        return " ".join(self.patterns)

    @cached_property
    def is_everything(self) -> bool:
        return EVERYTHING in self.patterns

    def covers(self, name: str | None) -> bool:
        """Given a pattern in place of a name, whether it covers all that the pattern does."""
        if self.is_everything:
            return True
        return name is not None and (name in self.patterns or name.startswith(self.prefixes))

    def includes(self, other: Scope) -> bool:
        return all(map(self.covers, other.patterns))

    @cached_property
    def prefixes(self) -> tuple[str, ...]:
        return tuple(each[:-1] for each in self.patterns if each.endswith("*"))


@lru_cache(maxsize=1024)
def stored(text: str) -> Scope:
    return Scope(tuple(text.split()))


def _prefix_first(pattern: str) -> tuple[str, bool]:
    return pattern.removesuffix("*"), not pattern.endswith("*")


def _read_pattern(text: str) -> str:
    pattern = text.strip()
    if pattern != EVERYTHING and not names.is_name(pattern.removesuffix("*")):
        raise Refusal(
            Code.INVALID_NAME,
            "keys holds keys' names, or prefixes of names that end in *, or * alone; not ids.",
        )
    return pattern
