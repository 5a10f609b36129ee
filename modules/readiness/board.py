"""Look things up on a board snapshot. Building one is a single pass, as boards can be large."""

from __future__ import annotations

import bisect
import difflib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, cast

import pydantic

from adjudge.modules.readiness.contradictions import first_contradiction
from adjudge.modules.readiness.paths import fixed_folder, normal_path, overlap
from adjudge.modules.schema.listed import listed
from adjudge.modules.schema.validation import explain
from adjudge.runtime.deadline import check_deadline
from adjudge.runtime.errors import InputError
from adjudge.runtime.lazy import cached_property
from adjudge.runtime.text import words
from adjudge.signatures.readiness import Contract, Snapshot

MOST_ENTRIES = 200_000
_SNAPSHOT = pydantic.TypeAdapter(Snapshot)
_KEYS = {name: name for name in Snapshot.__annotations__} | {"claimed": "claims", "inprogress": "running"}
_PADDING = {"file", "files", "phase", "phases", "task", "tasks", "ids", "published"}
_QUALIFIER = re.compile(r"::|[.#/\\]")
_MEMBER_KINDS = {"method", "field"}
_DECLARED = re.compile(r"\s*[(:=]|\s+\{ get|\n")
_INTRODUCED = re.compile(r"\b(?:class|struct|type|interface|enum|trait|record|case) \Z")
_SCANS_BEFORE_AN_INDEX = 30  # Most polls look up a few names, and indexing a large board takes longer.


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
            value = name and _read_part(name, part)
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


def _read_part(name: str, part: Any) -> Any:
    if name == "contracts":
        part = _with_small_keys(listed("board.contracts", part, of_objects=True))
    elif name != "claims":
        part = listed(f"board.{name}", part, with_spaces=True)
    return dict(_validated({name: part}))[name]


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
        self._scans = 0
        self._qualifiers: dict[str, dict[str | None, Any]] = {}
        released = {*self.completed, *([phase] if phase else [])}
        self.claims = {
            path: holder for path, holder in (checked.get("claims") or {}).items() if holder not in released
        }
        """Only those that can block this phase."""

    def named(self, names: Iterable[str]) -> list[Contract]:
        if not (wanted := self._published.intersection(names)):
            return []
        if self._is_worth_an_index():
            places = sorted(place for name in wanted for place in self._by_name[name])
        else:
            places = [place for place, name in enumerate(self._names) if name in wanted]
        return [self.contracts[place] for place in places]

    def _is_worth_an_index(self) -> bool:
        self._scans += 1
        return self._scans > _SCANS_BEFORE_AN_INDEX

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for place, name in enumerate(self._names):
            places[name].append(place)
        return places

    def publishes(self, name: str) -> bool:
        """A qualifier may be left off either name, but `User.Save` is not `Order.Save`."""
        *qualifiers, short = _parts(name)
        if short not in self._published:
            return False
        tree = self._qualifiers_of(short) if qualifiers else {}
        for part in reversed(qualifiers):
            if None in tree or part not in tree:
                return None in tree
            tree = tree[part]
        return True

    def _qualifiers_of(self, short: str) -> dict[str | None, Any]:
        """As a tree, the nearest first. None marks where a contract's name ends."""
        if short not in self._qualifiers:
            tree: dict[str | None, Any] = {}
            for name in {each["name"] for each in self.named([short])}:
                branch = tree
                for part in (*_parts(name)[-2::-1], None):
                    branch = branch.setdefault(part, {})
            self._qualifiers[short] = tree
        return self._qualifiers[short]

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
        for start in islice(self._starts_of(name), 50):
            end = start + len(name)
            yield self._details[max(0, start - 40) : start], self._details[end : end + 10]

    def _starts_of(self, word: str) -> Iterable[int]:
        if self._is_worth_an_index() and re.fullmatch(r"\w+", word):
            return self._word_starts.get(word, ())
        if word not in self._details:
            return ()
        starts = (found.start() for found in re.finditer(rf"{re.escape(word)}\b", self._details))
        return (start for start in starts if not re.match(r"\w", self._details[start - 1 : start]))

    @cached_property
    def _word_starts(self) -> dict[str, list[int]]:
        starts = defaultdict(list)
        for found in re.finditer(r"\w+", self._details):
            check_deadline()
            starts[found[0]].append(found.start())
        return starts

    @cached_property
    def lists_members(self) -> bool:
        """If it does not, a name that it lacks may well be a method of something that it has."""
        return any(each.get("kind") in _MEMBER_KINDS for each in self.contracts)

    @cached_property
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
        # A type that a signature merely refers to is not published by it.
        return any(
            name[0].islower()
            or _DECLARED.match(self._details, start + len(name))
            or _INTRODUCED.search(self._details, max(0, start - 12), start)
            for start in self._starts_of(name)
        )

    @cached_property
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
            if len(group) > 1 and (pair := first_contradiction(group.values())):
                yield pair

    def claims_within(self, scope: Iterable[str]) -> Iterator[str]:
        for path in dict.fromkeys(normal_path(entry) for entry in scope if entry.strip()):
            check_deadline()
            for _, _, claim in sorted(self._claims_near(fixed_folder(path)), key=lambda each: each[1]):
                check_deadline()
                if overlap(path, self.claimed_paths[claim]):
                    yield claim

    def _claims_near(self, folder: str) -> Iterator[tuple[str, int, str]]:
        """Those under the folder, and those on it or on a folder above it."""
        claims = self._claims_by_folder
        above = {"", folder, *(folder[: slash.start()] for slash in re.finditer("/", folder))}
        ranges = [(f"{folder}/", f"{folder}0"), *((each, f"{each}\0") for each in above)]  # 0 follows /
        for low, high in ranges if folder else [("", "\U0010ffff")]:
            yield from claims[bisect.bisect(claims, (low,)) : bisect.bisect(claims, (high,))]

    @cached_property
    def _claims_by_folder(self) -> list[tuple[str, int, str]]:
        paths = enumerate(self.claimed_paths.items())
        return sorted((fixed_folder(path), place, claim) for place, (claim, path) in paths)

    @cached_property
    def claimed_paths(self) -> dict[str, str]:
        odd = re.compile(r"^[./\s]|[/\s]$|\\|//|/\.")
        return {
            claim: normal_path(claim) if odd.search(claim) else claim
            for claim in self.claims
            if claim.strip()
        }


def _misspelt(key: Any) -> str | None:
    """Other keys get a warning, but a misspelt `claims` would hide every conflict."""
    return next(iter(difflib.get_close_matches(str(key).lower(), Snapshot.__annotations__, 1, 0.85)), None)
