"""Look things up on a board snapshot. Building one is a single pass, as boards can be large."""

from __future__ import annotations

import difflib
import functools
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations, islice
from typing import Any, cast

import pydantic

from adjudge.modules.readiness.paths import fixed_folder, is_glob, normal_path, overlap
from adjudge.modules.schema.validation import explain
from adjudge.runtime.errors import InputError
from adjudge.runtime.text import words
from adjudge.signatures.readiness import Contract, Snapshot

MOST_ENTRIES = 200_000
_SNAPSHOT = pydantic.TypeAdapter(Snapshot)
_KEYS = {name: name for name in Snapshot.__annotations__} | {"claimed": "claims", "inprogress": "running"}
_PADDING = {"file", "files", "phase", "phases", "task", "tasks", "ids", "published"}
_QUALIFIER = re.compile(r"::|[.#/\\]")
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_MEMBER_KINDS = {"method", "field"}
_CALLABLE_KINDS = {"function", "func", "method", "fn", "constructor"}


def short_name(name: str) -> str:
    """`billing.Invoice`, `*Invoice`, `Invoice<T>` and `invoice()` all come down to `invoice`."""
    return name.lower() if name.isidentifier() else _parts(name)[-1]


def _parts(name: str) -> list[str]:
    bare = re.sub(r"(?<=\w)[<(\[].*", "", name.strip().lower())
    return [part.strip("*&[]`()!? ") for part in _QUALIFIER.split(bare)]


def respelt(snapshot: Any) -> tuple[Snapshot, dict[Any, Any]]:
    """The board under our own keys, and what it holds besides."""
    if not isinstance(snapshot, Mapping):
        return _validated(snapshot), {}
    known: dict[str, Any] = {}
    others = {}
    for key, part in snapshot.items():
        if isinstance(part, list | dict) and len(part) > MOST_ENTRIES:
            raise InputError(f"board.{key} holds more than {MOST_ENTRIES:,} entries")
        name = _KEYS.get("".join(word for word in words(str(key)) if word not in _PADDING))
        if name is None and (meant := _misspelt(key)):
            raise InputError(f"board has no key {key!r}. Did you mean {meant!r}?")
        try:
            value = (
                name
                and dict(_validated({name: _with_small_keys(part) if name == "contracts" else part}))[name]
            )
        except InputError:
            if str(key).lower() == name:
                raise
            name = None  # Callers may use such a key for something else.
        if name is None:
            others[key] = part
        elif value:
            earlier: Any = known.get(name) or type(value)()
            known[name] = earlier | value if name == "claims" else earlier + value
    return cast(Snapshot, known), others


def _validated(snapshot: Any) -> Snapshot:
    try:
        return _SNAPSHOT.validate_python(snapshot)
    except pydantic.ValidationError as error:
        raise InputError(f"board: {explain(error)}") from None


def _with_small_keys(contracts: Any) -> Any:
    if not isinstance(contracts, list):
        return contracts
    return [
        {str(key).lower(): value for key, value in each.items()}
        if isinstance(each, dict) and "name" not in each
        else each
        for each in contracts
    ]


class Board:
    def __init__(self, snapshot: Any, phase: str) -> None:
        checked, others = respelt(snapshot)
        self.unread = [str(name) for name in others]
        self.contracts = checked.get("contracts") or []
        self.running, self.completed = checked.get("running") or [], checked.get("completed") or []
        self._names = [
            name.lower() if (name := each["name"]).isidentifier() else short_name(name)
            for each in self.contracts
        ]
        self._published = set(self._names)
        released = {*self.completed, *([phase] if phase else [])}
        self.claims = {
            path: holder for path, holder in (checked.get("claims") or {}).items() if holder not in released
        }
        """Only those that can block this phase."""

    def named(self, names: Iterable[str]) -> list[Contract]:
        wanted = self._published.intersection(names)
        return (
            [c for name, c in zip(self._names, self.contracts, strict=True) if name in wanted]
            if wanted
            else []
        )

    def publishes(self, name: str) -> bool:
        """A qualifier may be left off either name, but `User.Save` is not `Order.Save`."""
        wanted = _parts(name)
        return any(
            all(a == b for a, b in zip(wanted[::-1], _parts(contract["name"])[::-1], strict=False))
            for contract in self.named([wanted[-1]])
        )

    def defines(self, name: str) -> bool:
        """A contract has this very name. A method `Server.Config` is not a type `Config`."""
        last = _QUALIFIER.split(name)[-1].strip("*&[]`() ")
        return self.publishes(name) and any(
            _QUALIFIER.split(each["name"])[-1].strip("*&").startswith(last)
            and (last != name or not last[:1].isupper() or each.get("kind") not in _MEMBER_KINDS)
            for each in self.named([short_name(name)])
        )

    def places_in_signatures(self, name: str) -> Iterator[tuple[str, str]]:
        """What stands before and after the name, in the first few signatures that hold it."""
        for found in islice(re.finditer(rf"{re.escape(name)}\b", self._details), 50):
            before = self._details[max(0, found.start() - 40) : found.start()]
            if not re.match(r"\w", before[-1:]):
                yield before, self._details[found.end() : found.end() + 10]

    @functools.cached_property
    def lists_members(self) -> bool:
        """If it does not, a name that it lacks may well be a method of something that it has."""
        return any(each.get("kind") in _MEMBER_KINDS for each in self.contracts)

    @functools.cached_property
    def packages(self) -> set[str]:
        """Each part of each package's path."""
        paths = {each.get("package") or "" for each in self.contracts}
        return set(re.findall(r"\w+", " ".join(paths).lower()))

    def has(self, name: str) -> bool:
        """As a contract, as its plural, or as a member or a package of one."""
        short = short_name(name)
        forms = {short, short.removesuffix("s"), short.removesuffix("es"), re.sub("ies$", "y", short)}
        if forms & self._published:
            return True
        if name not in self._details:
            return False
        # A type that a signature merely refers to is not published by it.
        declared = rf"\b{re.escape(name)}\b" + ("" if name[0].islower() else r"(?=\s*[(:=]|\s+\{ get|\n)")
        introduced = rf"\b(?:class|struct|type|interface|enum|trait|record|case) {re.escape(name)}\b"
        return re.search(f"{declared}|{introduced}", self._details) is not None

    @functools.cached_property
    def _details(self) -> str:
        signatures = [each.get("signature") or "" for each in self.contracts]
        return ";".join([*signatures, *{each.get("package") or "" for each in self.contracts}])

    def contradictions(self, names: Iterable[str]) -> Iterator[tuple[Contract, Contract]]:
        if len(self._published) == len(self.contracts):
            return
        groups: dict[str, dict[tuple[Any, ...], Contract]] = {}
        for contract in self.named(names):
            identity = (contract.get("package"), contract.get("producer"), contract.get("signature"))
            groups.setdefault(contract["name"], {}).setdefault(identity, contract)
        for group in groups.values():
            yield from (pair for pair in combinations(group.values(), 2) if _contradict(*pair))

    def claims_within(self, scope: Iterable[str]) -> Iterator[str]:
        for path in (normal_path(entry) for entry in scope if entry.strip()):
            folder = fixed_folder(path)
            for claim, claimed in self.claimed_paths.items():
                near = claimed.startswith(folder) or folder.startswith(claimed) or claim in self.wide_claims
                if near and overlap(path, claimed):
                    yield claim

    @functools.cached_property
    def claimed_paths(self) -> dict[str, str]:
        odd = re.compile(r"^[./\s]|[/\s]$|\\|//|/\.")
        return {
            claim: normal_path(claim) if odd.search(claim) else claim
            for claim in self.claims
            if claim.strip()
        }

    @functools.cached_property
    def wide_claims(self) -> set[str]:
        """Claims on a glob or on the whole tree."""
        return {claim for claim, path in self.claimed_paths.items() if is_glob(path) or path in (".", "")}


def _misspelt(key: Any) -> str | None:
    """Other keys get a warning, but a misspelt `claims` would hide every conflict."""
    return next(iter(difflib.get_close_matches(str(key).lower(), Snapshot.__annotations__, 1, 0.85)), None)


def _contradict(first: Contract, second: Contract) -> bool:
    packages = {first.get("package"), second.get("package")} - {None, ""}
    shapes = [
        re.sub(r"[\s;,]+", "", _COMMENT.sub("", each.get("signature") or "")) for each in (first, second)
    ]
    if len(packages) > 1 or not all(shapes) or shapes[0] == shapes[1]:
        return False
    one_producer = first.get("producer") and first.get("producer") == second.get("producer")
    overloads = one_producer and {first.get("kind"), second.get("kind")} <= _CALLABLE_KINDS
    return not overloads
