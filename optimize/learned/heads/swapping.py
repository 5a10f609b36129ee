"""More rows for a tagger: each value is swapped for another row's, so the words around it must tell."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from adjudge.modules.learned.heads.tagger import Span, Words
from adjudge.modules.learned.heads.words import JOINED_TEXT, WORD
from adjudge.modules.learned.values.slots import DATED, Slot

_MOST_ROWS, _MOST_COPIES = 1500, 2
_FEW_VALUES, _MADE_UP_SHARE = 0.25, 0.4


class Tagged(NamedTuple):
    words: Words
    spans: list[Span]
    of_type: str
    is_swapped: bool = False


def swapped(
    rows: Sequence[Tagged], slots: Sequence[Slot], read: Callable[[list[str]], Iterable[Words]], seed: int
) -> Iterator[Tagged]:
    """Any date can stand for another, whichever field it was for. `read` gives each text's words."""
    kinds = [slot.kind if slot.kind in DATED else str(place) for place, slot in enumerate(slots)]
    values, chance = defaultdict(list), random.Random(seed)
    for row in rows:
        for field, start, end in row.spans:
            values[kinds[field]].append(row.words.stretch(start, end))
    usable = [row for row in rows if row.spans]
    chosen = chance.sample(usable * _MOST_COPIES, min(len(usable) * _MOST_COPIES, _MOST_ROWS))
    # Without spaces a name is only a run of characters, and a few names would be learnt by heart.
    repeated = {
        kind: characters
        for kind, slot in zip(kinds, slots, strict=True)
        if slot.kind == "text" and len(set(values[kind])) < _FEW_VALUES * len(values[kind])
        if (characters := [each for each in WORD.findall("".join(values[kind])) if JOINED_TEXT.match(each)])
    }
    every_character = [each for characters in repeated.values() for each in characters]

    def value_for(field: int) -> str:
        value = chance.choice(values[kinds[field]])
        if kinds[field] not in repeated or chance.random() >= _MADE_UP_SHARE:
            return value
        return "".join(chance.choices(every_character, k=chance.randint(1, len(value) + 2)))

    made = [_with_values(row, value_for) for row in chosen]
    for row, (_, places), words in zip(chosen, made, read([text for text, _ in made]), strict=True):
        starts, ends = ({span[side]: n + side for n, span in enumerate(words.spans)} for side in (0, 1))
        if all(start in starts and end in ends for _, start, end in places):  # It may have joined a word.
            spans = [(field, starts[start], ends[end]) for field, start, end in places]
            yield Tagged(words, spans, row.of_type, is_swapped=True)


def _with_values(row: Tagged, value_for: Callable[[int], str]) -> tuple[str, list[Span]]:
    """The new text, and the characters that each value takes in it."""
    text, places, copied = "", [], 0
    for field, start, end in sorted(row.spans, key=lambda span: span[1]):
        text += row.words.text[copied : row.words.spans[start][0]]
        places.append((field, len(text), len(text := text + value_for(field))))
        copied = row.words.spans[end - 1][1]
    return text + row.words.text[copied:], places
