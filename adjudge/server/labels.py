"""Take the true label for an earlier result. It goes into the log, where its entry's inputs are."""

from __future__ import annotations

from typing import Any

import pydantic

from adjudge.modules.choose import Choose
from adjudge.modules.core.decision import Decision
from adjudge.modules.core.values import labelled
from adjudge.modules.fill import Fill
from adjudge.modules.schema.limits import check_size
from adjudge.modules.schema.validation import explain
from adjudge.modules.storage.log import LABEL_FOR, DecisionLog
from adjudge.runtime.errors import InputError
from adjudge.server.bodies import TrueLabel


def take_label(decision: Decision[Any], log: DecisionLog, name: str, body: Any) -> None:
    check_size("the body", body)
    try:
        label = TrueLabel.model_validate(body)
    except pydantic.ValidationError as error:
        raise InputError(explain(error)) from None
    # Other labels can only be checked beside their inputs.
    if isinstance(decision, Fill) and not isinstance(label.expected, dict):
        raise InputError("expected must be an object of the fields")
    if isinstance(decision, Choose) and decision.types:
        label.expected = labelled(decision, {"context": "", "expected": label.expected})[1]
    log.append(name, lambda: {LABEL_FOR: label.id, "expected": label.expected, "random": label.random})
