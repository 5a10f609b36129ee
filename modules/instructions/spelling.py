"""Words that differ only in ending, accent or a slip of the finger."""

from __future__ import annotations

import functools
import re
import unicodedata

WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+(?:['’][^\W\d_]+)*")
FILLERS = frozenset(
    "a an the of for to in on at and or with from by my our your is are be it this that as up".split()
)


@functools.lru_cache(50_000)
def fold(word: str) -> str:
    """Without case, apostrophes and Latin accents."""
    return re.sub("['’\u0300-\u036f]", "", unicodedata.normalize("NFKD", word.casefold()))


def folded_words(text: str) -> list[str]:
    return [fold(word) for word in WORD.findall(text)]


@functools.lru_cache(50_000)
def stem(word: str) -> str:
    if not word.isalpha():
        return word
    for ending in ("ies$", "(?<!s)s$", "(ing|ed)$", "[ey]$", r"(?<=([^aeiou]))\1$"):
        if len(shorter := re.sub(ending, "", word)) >= 3:
            word = shorter
    return word


def with_a_letter_less(word: str) -> set[str]:
    return {word[:index] + word[index + 1 :] for index in range(len(word))}


def is_slip(typed: str, word: str) -> bool:
    """One letter is missing, extra or swapped with its neighbour; in a longer word it may be wrong."""
    if max(len(typed), len(word)) < 4 or not (typed + word).isalpha() or typed[0] != word[0]:
        return False
    if len(typed) != len(word):
        shorter, longer = sorted((typed, word), key=len)
        return len(longer) > 4 and len(longer) - len(shorter) == 1 and shorter in with_a_letter_less(longer)
    wrong = [index for index, letter in enumerate(typed) if letter != word[index]]
    if len(wrong) == 2:
        return wrong[1] - wrong[0] == 1 and sorted(typed) == sorted(word)
    return len(wrong) == 1 and len(word) > 5


def has_digit(word: str) -> bool:
    return not word.isalpha() and any(map(str.isdigit, word))
