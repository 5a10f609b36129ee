"""Find the names that a task may need from others and that the board lacks, with all the evidence on each."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from adjudge.modules.readiness.board import Board
from adjudge.modules.readiness.cues.in_code import language_of, parsed_names
from adjudge.modules.readiness.cues.libraries import (
    PRODUCTS,
    is_library_package,
    is_standard_name,
    sounds_generic,
)
from adjudge.modules.readiness.cues.prose import WholeTask, names_in_prose, shape_of
from adjudge.modules.readiness.cues.wording import Mention
from adjudge.modules.readiness.document import Passage
from adjudge.modules.readiness.source.fragments import Name
from adjudge.runtime.deadline import check_deadline
from adjudge.runtime.text import words
from adjudge.signatures.readiness import Task

_OWN_ROOTS = {".", "crate", "super", "self", "internal", "App"}
_USUAL_PACKAGES = {"models", "domain", "entities", "schemas", "services", "repositories", "handlers", "dto"}
_FROM_DJANGO = re.compile(r"(?:^Model|^Manager|^QuerySet|^Index|Field|Key|Choices|Constraint)$")
_LONG_TASK = 1800
_OWN_PATH = re.compile(r"(?<![\w./-])(?:internal|pkg|cmd|src|lib|app)/[\w./-]+")
_FOLDER = re.compile(r"\b(\w++)(?:/|\.(?:py|rs|ts)\b)")
_ROLE_CUES = {"type": "as_type", "called": "called", "value": "as_value", "imported": "imported"}
_FROM_ANY_PLACE = {"before:perhaps_made", "before:vendors", "after:from_library", "before:made", "after:made"}


def find_missing(task: Task, passages: list[Passage], board: Board) -> list[Mention]:
    language = language_of(task, passages)
    parsed = list(parsed_names(passages, language))
    origins = _Origins(task, board, language, [name for name, _ in parsed])
    places: dict[str, list[Mention]] = defaultdict(list)
    for mention in [*_in_prose(passages), *(each for pair in parsed for each in _in_code(*pair))]:
        check_deadline()
        mention.cues.add(f"origin:{origins.of(mention)}")
        mention.cues |= {"in_scope"} if origins.scope.intersection(mention.qualifier[-1:]) else set()
        places[mention.subject].append(mention)
    whole, found = WholeTask(task, board), []
    for name, every_place in places.items():
        check_deadline()
        seen = {cue for place in every_place for cue in place.cues}
        if any(each.cues & {"declared", "quoted_declaration"} for each in places.get(f"New{name}", ())):
            seen.add("declared")  # Whoever writes the constructor writes the type.
        uses = [each for each in every_place if _is_a_use(each, seen)]
        if not uses or board.defines(name):
            continue
        best = max(uses, key=lambda place: place.score)
        best.evidence = {cue for each in uses for cue in each.cues} | {f"places:{min(len(uses), 5)}"}
        best.evidence |= {f"language:{language}", *_on_the_board(name, board)}
        best.evidence |= {"members_listed"} if board.lists_members else set()
        best.evidence |= {"long_task"} if len(task.body) > _LONG_TASK else set()
        best.cues |= whole.cues_of(name, len(uses)) | (
            seen & {*_FROM_ANY_PLACE, "declared", "member_declared"}
        )
        best.cues -= (
            {"member_declared"} if "as_type" in seen else set()
        )  # A field is often named after its type.
        # Go has no library name that goes without its package.
        is_known = is_standard_name(name) and (
            language != "go" or not name[0].isupper() or "as_type" not in seen
        )
        best.cues |= {"library_name"} if is_known and "origin:own" not in best.evidence else set()
        best.cues |= {"loosely_on_board"} if board.has(name) else set()
        found.append(best)
    return found


def _is_a_use(place: Mention, seen: set[str]) -> bool:
    if place.cues & {"declared", "member_declared", "origin:library", "origin:variable"}:
        return False
    if "declared" in seen:  # Unless it is a namesake in another package.
        is_elsewhere = bool(place.qualifier) and "in_scope" not in place.cues
        return is_elsewhere and {"as_type", "ticked"} <= place.cues
    return bool(place.qualifier) or "origin:library" not in seen or "as_type" in place.cues


def _shape(name: str) -> str | None:
    return None if name in PRODUCTS else shape_of(name)


def _in_prose(passages: list[Passage]) -> Iterator[Mention]:
    for passage in passages:
        for mention in names_in_prose(passage, (), _shape) if passage.language is None else ():
            owner = next((part for part in mention.qualifier if part[0].isupper()), None)
            if owner is None:
                yield mention
            elif _shape(owner):  # In `store.Ledger.Post`, the type is what must exist.
                qualifier = mention.qualifier[: mention.qualifier.index(owner)]
                yield replace(mention, subject=owner, qualifier=qualifier, cues=mention.cues | {"has_member"})


def _in_code(name: Name, passage: Passage) -> Iterator[Mention]:
    subject, qualifier, role = name.text, name.qualifier, _ROLE_CUES.get(name.role)
    if role is None:
        is_a_block = passage.language is not None
        cue = "quoted_declaration" if not is_a_block and name.role == "declared" else None
        if cue is None or subject[0].isupper():
            yield Mention(
                subject, False, name.line, cues={cue or name.role.replace("member", "member_declared")}
            )
        return
    owner = next((part for part in qualifier if part[:1].isupper()), None)
    if (
        owner
        and role != "imported"
        and not (role == "as_type" and passage.language in ("cs", "csharp", "c#", "php"))
    ):
        return  # The owner is named in its own right.
    is_short_type = role == "as_type" and len(subject) > 1 and subject[0].isupper()
    if not (shape := shape_of(subject) or (is_short_type and "acronym")):
        return
    if subject[0].islower() and (role in ("as_value", "imported") or shape == "plain_word"):
        return
    cues = {"in_code" if passage.language is not None else "in_signature", role, f"section:{passage.section}"}
    cues |= {"ticked" if shape == "word_type" else shape, *(() if name.is_parsed else ["unparsed"])}
    if role == "called" and subject[0].isupper():
        cues = cues - {"called"} | {"constructed"}
    yield Mention(
        subject,
        False,
        name.line if passage.language is not None else passage.text,
        cues=cues,
        qualifier=qualifier,
    )


class _Origins:
    """Whose a qualified or imported name is."""

    def __init__(self, task: Task, board: Board, language: str, names: list[Name]) -> None:
        self._language, self._board = language, board
        paths = "/ ".join([*board.claims, *_OWN_PATH.findall(task.body), ""])
        phases = " ".join([*task.depends_on, *board.running, *board.completed])
        self._named = {*_FOLDER.findall(paths), *words(phases)}
        self.scope = set(_FOLDER.findall("/ ".join([*task.scope, ""])))
        self._imports = {each.text: each.qualifier for each in names if each.role == "imported"}
        self._variables = {each.text for each in names if each.role == "member"} | {"", "self", "this", "cls"}

    def of(self, mention: Mention) -> str:
        first = (*mention.qualifier, mention.subject)[0]
        if "imported" in mention.cues or first in self._imports:
            return self._of_import(mention.qualifier if "imported" in mention.cues else self._imports[first])
        if not mention.qualifier:
            return "none"
        is_own = first in _OWN_ROOTS - {"self"} or self._is_own(first)
        if is_library_package(first, self._language):
            return "either" if is_own and not sounds_generic(mention.subject) else "library"
        if "as_type" not in mention.cues and (first in self._variables or len(first) < 3):
            return "either" if is_own else "variable"
        if first == "models" and _FROM_DJANGO.search(mention.subject):
            return "library"
        if is_own or first in _USUAL_PACKAGES:
            is_new = first in self.scope and first not in self._board.packages
            return "new" if self._board.packages and is_new else "own"
        return "unlisted" if len(self._board.packages) > 4 else "unknown"

    def _is_own(self, package: str) -> bool:
        return package.lower() in self._board.packages or package in self.scope or package in self._named

    def _of_import(self, source: tuple[str, ...]) -> str:
        if not source or _OWN_ROOTS.intersection(source):
            return "own"
        is_hosted = "." in source[0] or (source[0] in ("com", "org", "io", "net") and self._language != "go")
        if not is_hosted and is_library_package(source[0], self._language):
            return "library"
        if any(map(self._is_own, source[-2:] if is_hosted else source[:2])):
            return "own"
        is_known = any(is_library_package(part, self._language) for part in source[1:])
        return (
            "library" if self._language in ("typescript", "tsx") or (is_hosted and is_known) else "imported"
        )


def _on_the_board(name: str, board: Board) -> Iterator[str]:
    """How the signatures of other contracts speak of it."""
    for before, after in () if name.islower() else board.places_in_signatures(name):
        if qualifier := re.search(r"(\w+)(?:\.|::)$", before):
            yield "signature:own" if qualifier[1].lower() in board.packages else "signature:foreign"
        elif re.match(r"\??[(:=]", after) or (re.search(r"[{;] $", before) and re.match(r",? [^}]", after)):
            yield "signature:member"
        else:
            yield "signature:type"
