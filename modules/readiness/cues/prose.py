"""The names in a task's prose, with the wording around each."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Container, Iterator

from adjudge.modules.readiness.board import Board
from adjudge.modules.readiness.cues import wording
from adjudge.modules.readiness.cues.libraries import sounds_generic
from adjudge.modules.readiness.cues.wording import Mention
from adjudge.modules.readiness.document import Passage
from adjudge.runtime.deadline import check_deadline
from adjudge.runtime.text import words
from adjudge.signatures.readiness import Task

_NAME = re.compile(r"(?<![\w/$@#.\\-])((?:[A-Za-z_]\w*(?:\.|::|#))*)([A-Za-z_]\w*)(?![\w/=-]|\.\w)(\()?")
_FILE = re.compile(
    r"\b(\w++)\.(?:go|py|rs|java|kt|kts|swift|rb|php|[cm]?[jt]sx?|cs|c|cc|cpp|h|hpp"
    r"|json|ya?ml|toml|md|sql|xml|html|css|txt)\b"
)
_IMPLEMENTS = re.compile(r"\b(?:impl|implement\w*|satisf\w+) (?:the |our )?$", re.IGNORECASE)
_LINK = re.compile(r"\b\w++://\S+")
_LISTED_ON = re.compile(r"(?:\s*\([^()]*\))?(?:,| and|, and) (?:an? |the )?(?:\w+ )?$")
_WORDING = {"before": wording.NAME_BEFORE, "after": wording.NAME_AFTER, "sentence": wording.NAME_SENTENCE}


class WholeTask:
    """What the rest of a task says of a name."""

    def __init__(self, task: Task, board: Board) -> None:
        self._task = task
        self._files = {found[1] for found in _FILE.finditer(" ".join([task.body, *task.scope]))}
        self._title = set(words(f"{task.id} {task.title}"))
        phases = words(" ".join([*board.running[:50], *task.depends_on]))
        self._domain = {
            word.removesuffix("s") for word in [*re.findall(r"\b[a-z]{3,}\b", task.body), *phases]
        }

    def cues_of(self, name: str, places: int) -> set[str]:
        parts = words(name)
        cues = {
            "generic" if len(parts) > 1 else "generic_word": sounds_generic(name),
            "error_type": name.endswith(("Error", "Exception")),
            "consumes_declared": bool(self._task.consumes),
            "own_file": name in self._files,
            "test_name": bool(re.match(r"Test|Benchmark|Fuzz|test_|.*Tests?$", name)),
            "in_task_id": bool(parts) and self._title.issuperset(parts),
            "domain_word": not self._domain.isdisjoint(word for word in parts if not sounds_generic(word)),
            "often_named": places > 2,
        }
        return {cue for cue, holds in cues.items() if holds}


def shape_of(name: str) -> str | None:
    if len(name) < 3 or name.isupper() or re.fullmatch(r"[A-Z]+s|[A-Z]+\d\w*", name):
        return None
    if name[0].isupper():
        return "camel_type" if re.search(r".[A-Z]", name) else "word_type"
    return "c_type" if name.endswith("_t") else "function" if re.search(r"[A-Z_]", name) else "plain_word"


@functools.lru_cache(maxsize=512)  # Names that are listed or repeated have the same words around them.
def _cues(side: str, text: str) -> frozenset[str]:
    return frozenset(wording.matching(side, _WORDING[side], text))


def names_in_prose(
    passage: Passage, libraries: Container[str], shape_of: Callable[[str], str | None]
) -> Iterator[Mention]:
    text = _LINK.sub("", passage.text).replace("**", "").replace("’", "'")
    previous: tuple[int, set[str]] | None = None
    for match in _NAME.finditer(text):
        check_deadline()
        path, name, start = [part for part in re.split(r"\.|::|#", match[1]) if part], match[2], match.start()
        ticked = text.count("`", 0, start) % 2 == 1
        if not (path or ticked or match[3]) and name.isalpha() and name.islower():
            continue
        if path and _FILE.match(f"{path[-1]}.{name}"):
            continue
        if path and path[0].lower() in libraries:
            yield Mention(name, False, "", cues={"library"})
            continue
        found = {"ticked"} if ticked else set()
        if path and path[0][0].isupper() and ("::" not in match[1] or name[0].islower()):
            name = path[0]  # In `Ledger.post`, the type is what must exist.
        elif path:
            found.add("qualified" if name[0].isupper() else "member")
        elif match[3]:
            found.add("called")
        if (shape := shape_of(name)) is None:
            continue
        before = text[max(0, start - 120) : start].replace("`", "").lstrip("-*+|[] ")
        after = re.sub(r"^\([^()]*\)|^<[^<>]*>", "", text[match.end(2) :].replace("`", ""))[:120]
        if shape == "word_type" and not ticked and not path:
            if not re.search(r"[a-z,'<] ?$", before):
                continue  # Only a sentence's first word.
            if re.match(r" [A-Z]", after) or re.search(r"\w \b[A-Z]\w+ $", before):
                found.add("in_title_case")
        if re.match(r"\w*[<\[]$", before.rpartition(" ")[2]):
            before = before.rpartition(" ")[2]  # A type argument is used, whatever is done with the whole.
        if "after:instance" in _cues("after", after):
            before = re.sub(
                r"\b(?:creat|add|writ|build)\w* (?=an? (?:new )?$)", "take ", before
            )  # A row, not its type.
        if ticked and re.match(
            r"\([^()]*\)(?: ?(?:->|:)| [^ `])|\(\w+:? [^ =]| [\[*a-z][\w.\[\]*]*`", text[match.end(2) :]
        ):
            found.add("with_signature")
        elif ticked and text[start - 1] != "`" and not path:
            found.add("inside_span")
        if path and text.count(f"{path[0]}.") > 1:
            found.add("package_tour")  # Several names of one package: a library's API is being quoted.
        if ticked and re.match(r": ?\w", after) and shape == "function":
            found.add("parameter")
        if not before.strip():
            found.add("sentence_start")
        if not ticked or "(" not in before[-25:] or shape == "word_type" or shape == "camel_type":
            around = re.sub(r"[\w:.]*[<\[*&]+$", "", before)
            found |= _cues("before", around) | _cues("after", after)
        if _IMPLEMENTS.search(before) and re.match(r" (?:interface|trait|protocol|contract)\b| for\b", after):
            found = {cue for cue in found if not cue.startswith(("before:", "after:"))} | {"implemented"}
        if shape == "word_type" and not ticked:
            found.discard(
                "before:indefinite"
            )  # "A RateCard" tends to introduce one, but "a Payment" does not.
        if previous and _LISTED_ON.match(text[previous[0] : start].replace("`", "")):
            found |= {cue for cue in previous[1] if cue.startswith("before:")}  # "Define A and B."
        if (
            not ticked
            and not path
            and shape != "function"
            and "before:determined" not in found
            and name[:1] != "I"
        ):
            found.add("bare")  # Products go without an article, and types seldom do.
        previous = match.end(2), found
        clause = text[text.rfind(";", 0, start) + 1 : (text + ";").find(";", start)]
        found |= _cues("sentence", clause)
        found |= {shape, f"section:{passage.section}"}
        yield Mention(name, False, passage.text, before, after, found, qualifier=tuple(path))
