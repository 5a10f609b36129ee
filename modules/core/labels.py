"""The types that a choice's labels imply, where none were given."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Sequence
from typing import Any

from adjudge.modules.core import several
from adjudge.modules.schema.spellings import number_readings
from adjudge.modules.schema.types import TypeSet, label_key
from adjudge.runtime.errors import DataWarning, InputError
from adjudge.runtime.text import one_line


def types_from_labels(labels: Sequence[Any]) -> TypeSet | None:
    """Labels that differ only in case or spaces are one type, spelt the commonest way."""
    spellings = Counter(one_line(label) for label in labels if isinstance(label, str) and label.strip())
    names = {label_key(label): label for label, _ in reversed(spellings.most_common())}
    joined = [
        name
        for name in names.values()
        if len(parts := several.listed(name)) > 1 and all(label_key(each) in names for each in parts)
    ]
    if joined:
        raise InputError(
            f"the label {joined[0]!r} joins other labels. For several labels, pass many=True (--many). "
            "If it is one type, pass the types."
        )
    alike: dict[Any, str] = {}
    for key, name in names.items():  # 3.1 and 3.10 may be one number, or two versions.
        likeness = next(iter(number_readings(key).values()), key.rstrip(".,;"))
        if (first := alike.setdefault(likeness, name)) != name:
            warnings.warn(f"the labels {name!r} and {first!r} are two types", DataWarning, stacklevel=2)
    return TypeSet([names[key] for key in sorted(names)]) if names else None
