"""The caller's types, given as classes, JSON Schemas or bare names, in one form."""

from __future__ import annotations

import enum
import functools
import inspect
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pydantic
from pydantic.json_schema import GenerateJsonSchema

from adjudge.runtime.errors import InputError
from adjudge.runtime.json_schema import Schema, resolve, transform
from adjudge.runtime.search import TextIndex
from adjudge.runtime.text import did_you_mean, one_line, quoted, shorten, words

UNWRITABLE = "x-no-json-form"
ENUM_NAMES = "x-enum-names"
MOST_TYPES = 10_000


class _TolerantSchema(GenerateJsonSchema):
    """A field with no JSON form (a connection, a callable) can still come from the context."""

    ignored_warning_kinds = {"skipped-choice", "non-serializable-default"}  # noqa: RUF012

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> Schema:
        return {UNWRITABLE: True}


@functools.lru_cache(maxsize=2048)
def schema_of_class(cls: type) -> Schema:
    if not issubclass(cls, pydantic.BaseModel):
        description = inspect.cleandoc(vars(cls).get("__doc__") or "")
        return {"type": "object", **({"description": description} if description else {})}
    try:
        schema = cls.model_json_schema(schema_generator=_TolerantSchema)
    except pydantic.PydanticUserError as error:
        raise InputError(f"{cls.__name__}: {error.message}") from None
    return resolve(schema, schema)  # A recursive class is only a reference to its own definition.


class _NamingSchema(_TolerantSchema):
    def enum_schema(self, schema: Any) -> Schema:
        described = super().enum_schema(schema)
        names = dict(zip((member.name for member in schema["members"]), described["enum"], strict=True))
        says_more = any(words(name) != words(str(value)) for name, value in names.items())
        return {**described, ENUM_NAMES: names} if says_more else described


@functools.lru_cache(maxsize=2048)
def _named_enums(cls: type[pydantic.BaseModel]) -> dict[str, Schema]:
    definitions = cls.model_json_schema(schema_generator=_NamingSchema).get("$defs", {})
    return {name: each[ENUM_NAMES] for name, each in definitions.items() if ENUM_NAMES in each}


def with_enum_names(schema: Schema, cls: type | None) -> Schema:
    """With the names of the class's Enum members, which a saved program's schemas do not hold."""
    if cls is None or not issubclass(cls, pydantic.BaseModel) or not (named := _named_enums(cls)):
        return schema
    definitions = {
        name: {**each, ENUM_NAMES: named[name]} if name in named else each
        for name, each in schema.get("$defs", {}).items()
    }
    return {**schema, "$defs": definitions}


def without_enum_names(schema: Schema) -> Schema:
    """Providers refuse a keyword that they do not know."""
    if "$defs" not in schema:
        return schema
    return transform(schema, lambda node: {key: node[key] for key in node if key != ENUM_NAMES})  # type: ignore[no-any-return]


@dataclass(frozen=True, eq=False)
class TypeSpec:
    name: str
    schema: Schema
    cls: type | None = None
    member: enum.Enum | None = None

    @property
    def description(self) -> str:
        return one_line(str(self.schema.get("description", "")))

    @property
    def heading(self) -> str:
        return f"{self.name}: {self.description}" if self.description else self.name

    @property
    def given(self) -> Any:
        """What a choice returns: the caller's class or Enum member, or else the name."""
        return self.cls or self.name if self.member is None else self.member

    def described_as(self, schema: Schema | None) -> TypeSpec:
        return TypeSpec(self.name, schema or self.schema, self.cls, self.member)


def label_key(label: str) -> str:
    """Equal for labels that differ in case or spaces, or as 3 and 3.0 do."""
    folded = one_line(unicodedata.normalize("NFKC", label)).casefold().replace("\u2212", "-")
    return re.sub(r"^(-?\d+)[.,]00?$", r"\1", folded)


def as_types(given: Any) -> Any:
    """A lone class as a list of one. An Enum is a list of its members already."""
    return [given] if isinstance(given, type) and not issubclass(given, enum.Enum) else given


def read_type(item: Any, name: str | None = None) -> TypeSpec:
    if isinstance(item, TypeSpec):
        return item
    if isinstance(item, enum.Enum):
        own = item.value if isinstance(item.value, str) else item.name
        about = {} if words(own) == words(item.name) else {"description": item.name}
        return TypeSpec(name or own, about, member=item)
    if isinstance(item, type):
        return TypeSpec(name or item.__name__, schema_of_class(item), item)
    if isinstance(item, str):
        return TypeSpec(name, {"description": item}) if name else TypeSpec(item, {})
    if isinstance(item, Mapping):
        if not isinstance(name := name or item.get("title"), str):
            raise InputError("a JSON Schema in a list of types needs a `title`; or pass {name: schema}")
        schema = dict(item)
        return TypeSpec(name, resolve(schema, schema))
    raise InputError(f"a type must be a name in quotes, a class or a JSON Schema, not {shorten(repr(item))}")


class TypeSet(Mapping[str, TypeSpec]):
    """Types by name, in the caller's order. Never changed."""

    def __init__(self, types: Any) -> None:
        if isinstance(types, Mapping):
            if not all(isinstance(name, str) and name.strip() for name in types):
                raise InputError("every type needs a name that is text and not empty")
            specs = [read_type(item, name) for name, item in types.items()]
        elif isinstance(types, Iterable) and not isinstance(types, str | bytes):
            specs = [read_type(item) for item in types]
            if isinstance(types, set | frozenset):
                specs.sort(key=lambda spec: spec.name)  # The prompt must not vary from run to run.
        else:
            raise InputError(
                f"types must be a list of classes, or {{name: JSON Schema}}, not {shorten(repr(types))}"
            )
        if not 0 < len(specs) <= MOST_TYPES:
            raise InputError(f"types must hold from 1 to {MOST_TYPES:,} types, not {len(specs):,}")
        self._specs: dict[str, TypeSpec] = {}
        for spec in specs:
            if not spec.name.strip():
                raise InputError("every type needs a name that is text and not empty")
            first = self._specs.setdefault(spec.name, spec)
            if (first.cls, first.schema) != (spec.cls, spec.schema):
                raise InputError(
                    f"two different types are named {spec.name!r}; pass {{name: type}} to name them"
                )

    @staticmethod
    def of(types: Any) -> TypeSet:
        return types if isinstance(types, TypeSet) else TypeSet(types)

    def __deepcopy__(self, memo: dict[int, Any]) -> TypeSet:
        return self

    def __getitem__(self, name: str) -> TypeSpec:
        return self._specs[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._specs)

    def __len__(self) -> int:
        return len(self._specs)

    def schemas(self) -> dict[str, Schema]:
        return self._schemas

    @functools.cached_property
    def _schemas(self) -> dict[str, Schema]:
        return {name: spec.schema for name, spec in self._specs.items()}

    def find(self, item: Any, *, loosely: bool = False) -> TypeSpec:
        """The member that is this class or has this name. `loosely` forgives case and spaces."""
        name = read_type(item).name if isinstance(item, enum.Enum) else item
        if loosely and isinstance(name, str) and name not in self._specs:
            alike = {self.aliases[each] for each in self.aliases if label_key(each) == label_key(name)}
            name = alike.pop() if len(alike) == 1 else name
        if isinstance(item, type):
            name = next((spec.name for spec in self._specs.values() if spec.cls is item), item.__name__)
        if not isinstance(name, str) or name not in self._specs:
            raise InputError(f"{shorten(quoted(name))} is not one of the types. {did_you_mean(name, self)}")
        return self._specs[name]

    @functools.cached_property
    def aliases(self) -> dict[str, str]:
        """Each type's name, under itself and under its Enum member's name and value."""
        members = [(spec.member, name) for name, spec in self.items() if spec.member is not None]
        others = {str(alias): name for member, name in members for alias in (member.value, member.name)}
        return {**others, **{name: name for name in self}}

    @functools.cached_property
    def index(self) -> TextIndex:
        return TextIndex(
            [" ".join([spec.heading, *spec.schema.get("properties", ())]) for spec in self.values()]
        )
