"""A 256-bit secret as M of N mnemonic shares (SLIP-39), read back as people type and save them.

No message quotes a word of a share.
"""

import re
import unicodedata
from collections.abc import Collection

import shamir_mnemonic
from shamir_mnemonic import MnemonicError, Share
from shamir_mnemonic.constants import MAX_SHARE_COUNT
from shamir_mnemonic.wordlist import WORDLIST

from lutlock_service.errors import SetupError

WORDS = 33
"""In a share of 256 bits."""

# The standard's words differ in their first four letters, and steel backups hold no more.
_BY_STEM = {word[:4]: word for word in WORDLIST}
_LABEL = re.compile(r"\bshare\b[ #]*(\d+( *(of|/) *\d+)?)?|^ *#(?!\d).*", re.MULTILINE)
_NUMBERED_WORD = re.compile(r"(?:(?<!\d)(\d{1,3})\W{0,20})?([^\W\d_]+)")


def split(secret: bytes, *, threshold: int, count: int) -> list[str]:
    if not (2 <= threshold <= count <= MAX_SHARE_COUNT or threshold == count == 1):
        raise SetupError(
            f"There can be up to {MAX_SHARE_COUNT} shares, with a threshold from 2 to their number."
        )
    [mnemonics] = shamir_mnemonic.generate_mnemonics(1, [(threshold, count)], secret)
    return mnemonics


def label(mnemonic: str, count: int) -> str:
    """The share as it is handed out, which `read` takes back."""
    return f"Share {Share.from_mnemonic(mnemonic).index + 1} of {count}: {mnemonic}"


def read(text: str) -> list[str]:
    """The shares in the text, each as `split` gave it.

    Case, punctuation, line breaks, labels, comments and all but a word's first four letters do not
    matter. Numbered words may be in columns.
    """
    words = _words(text)
    for position, word in enumerate(words):
        if word[:4] not in _BY_STEM:
            raise SetupError(f"Word {position + 1} is not one of SLIP-39's. Check its spelling.")
    if not words or len(words) % WORDS:
        raise SetupError(f"A share has {WORDS} words, and this has {len(words)}.")
    words = [_BY_STEM[word[:4]] for word in words]
    mnemonics = [" ".join(words[start : start + WORDS]) for start in range(0, len(words), WORDS)]
    for number, mnemonic in enumerate(mnemonics, 1):
        try:
            Share.from_mnemonic(mnemonic)
        except MnemonicError:
            which = f"Share {number} of those given" if len(mnemonics) > 1 else "The share"
            raise SetupError(f"{which} fails its checksum: a word is wrong or moved.") from None
    return mnemonics


def is_unfinished(text: str) -> bool:
    """Whether a prompt should wait for another line."""
    return len(_words(text)) < WORDS


def threshold_of(mnemonic: str) -> int:
    return Share.from_mnemonic(mnemonic).member_threshold


def combine(mnemonics: Collection[str]) -> bytes:
    """Takes what `read` gave. Repeated and spare shares do no harm."""
    distinct = list(dict.fromkeys(mnemonics))
    needed = threshold_of(distinct[0])
    if len(distinct) < needed:
        raise SetupError(f"{needed} different shares are needed, not {len(distinct)}.")
    try:
        return shamir_mnemonic.combine_mnemonics(distinct[:needed])
    except MnemonicError:
        raise SetupError("The shares are not all from one set.") from None


def _words(text: str) -> list[str]:
    visible = text.translate({ord(letter): _plain(letter) for letter in set(text)})
    found = _NUMBERED_WORD.findall(_LABEL.sub(" ", visible))
    numbers = [int(number or 0) for number, _ in found]
    if sorted(numbers) == list(range(1, len(found) + 1)):
        found = [pair for _, pair in sorted(zip(numbers, found, strict=True))]
    return [word for _, word in found]


def _plain(letter: str) -> str:
    """A letter at a time, and no more than a ligature's worth: anyone may send text to unseal."""
    plain = unicodedata.normalize("NFKC", letter).casefold()[:3]
    return plain if plain.isprintable() or plain.isspace() else ""
