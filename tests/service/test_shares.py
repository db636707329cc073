import itertools
import os

import pytest
from shamir_mnemonic.wordlist import WORDLIST

from lutlock_service import shares
from lutlock_service.errors import SetupError

SECRET = os.urandom(32)
SET = shares.split(SECRET, threshold=3, count=5)
WORDS = SET[0].split()
NUMBERED = [f"{number}. {word}" for number, word in enumerate(WORDS, 1)]


def test_any_three_of_five_give_the_secret_and_two_do_not():
    for chosen in itertools.combinations(SET, 3):
        assert shares.combine(chosen) == SECRET
    assert shares.combine([SET[0], *SET]) == SECRET
    with pytest.raises(SetupError, match="3 different shares are needed, not 2"):
        shares.combine([SET[0], SET[1], SET[0]])
    with pytest.raises(SetupError, match="one set"):
        shares.combine([*SET[:2], shares.split(SECRET, threshold=3, count=5)[2]])


@pytest.mark.parametrize(
    "text",
    [
        shares.label(SET[0], 5),
        f"# Kept in the safe\nSHARE #1/5\n\n{SET[0].upper()}.\n",
        "\ufeff" + "\r\n".join(WORDS),
        ", ".join(f'"{word.title()}"' for word in WORDS),
        "\u00a0".join(word[:2] + "\u00ad" + word[2:] for word in WORDS),
        " ".join(word[:4] for word in WORDS),
        "\n".join(NUMBERED),
        "\n".join("\t".join(NUMBERED[row::11]) for row in range(11)),
        f"1) {SET[0]}",
        SET[0].encode("utf-16").decode(errors="ignore"),
    ],
    ids=itertools.count(),
)
def test_a_share_is_read_as_people_keep_it(text):
    assert shares.read(text) == SET[:1]
    assert not shares.is_unfinished(text)


def test_several_shares_are_read_at_once():
    assert shares.read("\n\n".join(shares.label(share, 5) for share in SET)) == SET


def test_no_word_is_taken_for_a_label():
    assert len({word[:4] for word in WORDLIST}) == 1024
    assert shares._words(" ".join(WORDLIST)) == WORDLIST


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ([], "this has 0"),
        (WORDS[:-1], "this has 32"),
        ([*WORDS[:6], "zzzz", *WORDS[7:]], "Word 7 "),
        ([*WORDS[:-1], "acid" if WORDS[-1] != "acid" else "acne"], "checksum"),
    ],
    ids=itertools.count(),
)
def test_a_mistake_is_explained_without_quoting_the_share(words, advice):
    with pytest.raises(SetupError, match=advice) as error:
        shares.read(" ".join(words))
    assert " ".join(WORDS[:2]) not in str(error.value)
    assert "zzzz" not in str(error.value)


@pytest.mark.parametrize(("threshold", "count"), [(1, 3), (4, 3), (0, 0), (2, 17)])
def test_a_set_that_the_standard_forbids_is_refused(threshold, count):
    with pytest.raises(SetupError, match="threshold"):
        shares.split(SECRET, threshold=threshold, count=count)


def test_ligatures_are_read_but_no_letter_grows_into_words():
    assert shares.read(SET[0].replace("fi", "\ufb01").replace("a", "\uff41")) == [SET[0]]
    assert len(shares._words("\ufdfa" * 16_384)) == 1
