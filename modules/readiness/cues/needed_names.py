"""Find the names that a task may need from others and that the board lacks."""

from __future__ import annotations

import re
from collections.abc import Iterator

from adjudge.modules.readiness.board import Board
from adjudge.modules.readiness.cues import code, wording
from adjudge.modules.readiness.cues.libraries import PACKAGES, is_library_name, sounds_generic
from adjudge.modules.readiness.cues.wording import Mention
from adjudge.modules.readiness.document import Passage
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


def find_missing(task: Task, passages: list[Passage], board: Board) -> list[Mention]:
    mentions: dict[str, list[Mention]] = {}
    for passage in passages:
        for mention in _in_prose(passage) if passage.language is None else _in_code(passage):
            mentions.setdefault(mention.subject, []).append(mention)
    own_files = {found[1] for found in _FILE.finditer(" ".join([task.body, *task.scope]))}
    own_words = set(words(f"{task.id} {task.title}"))
    phases = words(" ".join([*board.running[:50], *task.depends_on]))
    domain = (
        {word.removesuffix("s") for word in [*re.findall(r"\b[a-z]{3,}\b", task.body), *phases]}
        if mentions
        else set()
    )
    found = []
    for name, places in mentions.items():
        seen = {cue for place in places for cue in place.cues}
        if seen & {"defined", "library", "before:made", "after:made"} or board.has(name):
            continue
        best = max(places, key=lambda place: place.score)
        whole_task = {
            "generic" if len(words(name)) > 1 else "generic_word": sounds_generic(name),
            "error_type": name.endswith(("Error", "Exception")),
            "consumes_declared": bool(task.consumes),
            "own_file": name in own_files,
            "test_name": bool(re.match(r"Test|Benchmark|Fuzz|test_|.*Tests?$", name)),
            "in_task_id": bool(parts := set(words(name))) and parts <= own_words,
            "domain_word": bool(domain.intersection(word for word in parts if not sounds_generic(word))),
            "often_named": len(places) > 2,
        }
        best.cues |= {cue for cue, holds in whole_task.items() if holds}
        best.cues |= seen & {"before:perhaps_made", "before:vendors", "after:from_library", "overridden"}
        found.append(best)
    return found


def _shape(name: str) -> str | None:
    if len(name) < 3 or name.isupper() or re.fullmatch(r"[A-Z]+s|[A-Z]+\d\w*", name) or is_library_name(name):
        return None
    if name[0].isupper():
        return "camel_type" if re.search(r".[A-Z]", name) else "word_type"
    return "c_type" if name.endswith("_t") else "function" if re.search(r"[A-Z_]", name) else "plain_word"


def _in_code(passage: Passage) -> Iterator[Mention]:
    if not code.is_source(passage.language or ""):
        return
    lines: dict[str, str] = {}
    for line in passage.text.splitlines():
        for word in re.findall(r"\w+", line):
            lines.setdefault(word, line.strip())
    for name, found in code.names_in(passage.text, passage.language or ""):
        if shape := _shape(name):
            kinds = {"word_type": {"ticked"}, "plain_word": {"plain_word"}}.get(shape, {shape})
            line = lines.get(name, name)
            kinds |= {"overridden"} if re.search(r"\boverride\b", line) else set()
            yield Mention(name, False, line, cues=found | kinds | {f"section:{passage.section}"})


def _in_prose(passage: Passage) -> Iterator[Mention]:
    text = _LINK.sub("", passage.text).replace("**", "").replace("’", "'")
    previous: tuple[int, set[str]] | None = None
    for match in _NAME.finditer(text):
        path, name, start = [part for part in re.split(r"\.|::|#", match[1]) if part], match[2], match.start()
        ticked = text.count("`", 0, start) % 2 == 1
        if not (path or ticked or match[3]) and name.isalpha() and name.islower():
            continue
        if path and _FILE.match(f"{path[-1]}.{name}"):
            continue
        if path and path[0].lower() in PACKAGES:
            yield Mention(name, False, "", cues={"library"})
            continue
        found = {"ticked"} if ticked else set()
        if path and path[0][0].isupper() and ("::" not in match[1] or name[0].islower()):
            name = path[0]  # In `Ledger.post`, the type is what must exist.
        elif path:
            found.add("qualified" if name[0].isupper() else "member")
        elif match[3]:
            found.add("called")
        if (shape := _shape(name)) is None:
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
        if "after:instance" in wording.matching("after", wording.NAME_AFTER, after):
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
            found |= wording.matching("before", wording.NAME_BEFORE, around) | wording.matching(
                "after", wording.NAME_AFTER, after
            )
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
        found |= wording.matching("sentence", wording.NAME_SENTENCE, clause)
        yield Mention(name, False, passage.text, before, after, found | {shape, f"section:{passage.section}"})
