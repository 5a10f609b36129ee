"""The decision-model protocol: closed questions about one state, answered with probabilities."""

from __future__ import annotations

import datetime
from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any, Literal

import pydantic

from adjudge.modules.choose import Choose
from adjudge.modules.core.decision import Decision
from adjudge.modules.core.hooks import lm_of
from adjudge.modules.core.values import inputs_of
from adjudge.modules.learned.heads.stage import Heads
from adjudge.modules.learned.names import SHARPNESS, heading_of, names_for
from adjudge.modules.learned.reasons import softmax
from adjudge.modules.schema.limits import check_size
from adjudge.modules.schema.types import label_key
from adjudge.modules.schema.validation import explain
from adjudge.runtime.errors import InputError, ModelError
from adjudge.runtime.models import is_local, model_name
from adjudge.runtime.text import text_of
from adjudge.server.chances import chances_by_head, confidence_of
from adjudge.server.lanes import Lanes
from adjudge.server.programs import Served

Content = str | dict[str, Any] | list[Any]
_STARTED = datetime.date.today().isoformat()
_BY_NAMES = "names"
_YES_OR_NO = {"true": ("true", "yes"), "false": ("false", "no")}


class Noul(pydantic.BaseModel):
    type: Literal["noul"]
    instructions: Content | None = None
    criteria: dict[Literal["true", "false"], Content | None] | None = None


class Choice(pydantic.BaseModel):
    type: Literal["choice"]
    instructions: Content | None = None
    criteria: dict[str, Content | None] = pydantic.Field(min_length=1, max_length=255)


class Score(pydantic.BaseModel):
    type: Literal["score"]
    instructions: Content | None = None
    criteria: list[Content] = pydantic.Field(min_length=1, max_length=10)


class Asked(pydantic.BaseModel):
    model: str = "local"
    state: Content
    questions: dict[str, Annotated[Noul | Choice | Score, pydantic.Field(discriminator="type")]] = (
        pydantic.Field(min_length=1, max_length=32)
    )
    assets: None = None
    """Images are not read."""


def models(served: Mapping[str, Served]) -> dict[str, Any]:
    listed = {name: "A compiled program." for name, each in served.items() if _has_chances(each.decision)}
    if "choose" not in served:
        pass
    elif (lm := _server_lm(served)) is None or not is_local(lm):
        listed.setdefault(
            _BY_NAMES, "Rough probabilities, from how near the state is to each option's words."
        )
    else:
        listed["local"] = f"Token probabilities of {model_name(lm)}. It answers for any other name too."
    return {
        "models": [
            {"name": name, "description": text, "release_date": _STARTED} for name, text in listed.items()
        ]
    }


def _server_lm(served: Mapping[str, Served]) -> Any:
    return lm_of(served["choose"].decision)


def _has_chances(decision: Decision[Any]) -> bool:
    stage = decision.compiled.stage
    return isinstance(stage, Heads) and stage.calibration.trust is not None


async def answer(body: Any, served: Mapping[str, Served], lanes: Lanes) -> dict[str, Any]:
    check_size("the body", body)
    try:
        asked = Asked.model_validate(body)
    except pydantic.ValidationError as error:
        raise InputError(explain(error)) from None
    usage = {"input_tokens": 0, "output_tokens": 0}
    if asked.model in served:
        name, (chances,) = (
            asked.model,
            await lanes.quickly(partial(_by_program, served[asked.model].decision, asked)),
        )
    elif "choose" not in served:
        raise InputError(f"no program is named {asked.model!r}")
    elif asked.model == _BY_NAMES or _server_lm(served) is None:
        name, (chances,) = _BY_NAMES, await lanes.quickly(partial(_by_names, asked))
    else:
        chooser = _OneCall(lm=_server_lm(served) or "none", deadline=served["choose"].decision.deadline)
        if (lm := lm_of(chooser)) is None or not is_local(lm):
            raise InputError(
                f"no program is named {asked.model!r}, and the server's model is not a local one. "
                f"The model {_BY_NAMES!r} needs neither."
            )
        with lanes.with_the_model(chooser):
            name, chances = (
                "local",
                {key: await _by_model(chooser, asked.state, q, usage) for key, q in asked.questions.items()},
            )
    answers = {key: _answer(question, chances[key]) for key, question in asked.questions.items()}
    return {"model": name, "answers": answers, "usage": usage}


def _options(question: Noul | Choice | Score) -> dict[str, str]:
    """Each answer's key, and what it means."""
    given: Mapping[Any, Any] = (
        {**dict.fromkeys(_YES_OR_NO), **(question.criteria or {})}
        if isinstance(question, Noul)
        else dict(enumerate(question.criteria))
        if isinstance(question, Score)
        else question.criteria
    )
    return {str(key): "" if meaning is None else text_of(meaning) for key, meaning in given.items()}


def _by_program(decision: Decision[Any], asked: Asked) -> dict[str, dict[str, float]]:
    if not _has_chances(decision):
        raise InputError(
            f"{asked.model} has no calibrated learned stage to give probabilities. Compile one from "
            "100 rows or more."
        )
    known = chances_by_head(decision, _inputs(decision, asked.state))
    found = {}
    for key, question in asked.questions.items():
        outputs = [known[key]] if key in known else list(known.values())
        fitting = [each for chances in outputs if (each := _matched(question, chances)) is not None]
        if len(fitting) != 1:
            labels = "; ".join(f"{name}: {', '.join(list(chances)[:20])}" for name, chances in known.items())
            raise InputError(
                f"the question {key} is not one that {asked.model} was compiled to answer ({labels})"
            )
        found[key] = fitting[0]
    return found


def _by_names(asked: Asked) -> dict[str, dict[str, float]]:
    found = {}
    for key, question in asked.questions.items():
        options = _options(question)
        if isinstance(question, Noul) and not all(options.values()):
            raise InputError(
                f"the question {key} needs a model, or criteria that describe both true and false"
            )
        headings = {
            each: f"{heading_of(each, {}) * isinstance(question, Choice)} {text}"
            for each, text in options.items()
        }
        if (
            names := names_for(
                {" " * place: {"description": text} for place, text in enumerate(headings.values(), 1)}
            )
        ) is None:
            raise ModelError("there is no model, and the encoder that guesses from names cannot be loaded")
        scores = names.scores(names.encode(text_of(_unwrapped(asked.state)))).tolist()
        found[key] = softmax(dict(zip(options, scores, strict=True)), SHARPNESS)
    return found


def _unwrapped(state: Any) -> Any:
    """Clients wrap what was given to them: DSPy under `inputs`, and others in a list or under one key."""
    if isinstance(state, dict) and isinstance(state.get("inputs"), dict):
        state = state["inputs"]
    if isinstance(state, dict | list) and len(state) == 1:
        return next(iter(state.values() if isinstance(state, dict) else state))
    return state


def _inputs(decision: Decision[Any], state: Any) -> dict[str, Any]:
    named = state.get("inputs", state) if isinstance(state, dict) else None
    if isinstance(named, dict) and decision.input_names[0] in named:
        return {name: value for name, value in inputs_of(decision, named).items() if name != "types"}
    state = _unwrapped(state)
    return {decision.input_names[0]: state if isinstance(decision, Choose) else text_of(state)}


def _matched(question: Noul | Choice | Score, chances: Mapping[str, float]) -> dict[str, float] | None:
    by_key, found = {label_key(label): chance for label, chance in chances.items()}, {}
    for key, meaning in _options(question).items():
        names = (
            _YES_OR_NO[key]
            if isinstance(question, Noul)
            else (meaning, key)
            if isinstance(question, Score)
            else (key,)
        )
        if (
            chance := next((by_key[label_key(name)] for name in names if label_key(name) in by_key), None)
        ) is None:
            return None
        found[key] = chance
    return found


class _OneCall(Choose):
    """A shortlist would leave most options without a probability."""

    def shortlist(self, case: Any) -> list[str]:
        return []

    def part_for(self, case: Any, *, to_ask: bool) -> None:
        return None


async def _by_model(
    chooser: Choose, state: Any, question: Noul | Choice | Score, usage: dict[str, int]
) -> dict[str, float]:
    options = _options(question)
    names = {
        key: {"true": "yes", "false": "no"}[key] if isinstance(question, Noul) else key for key in options
    }
    if isinstance(question, Score) and len({text.strip() for text in options.values()} - {""}) == len(
        options
    ):
        names, options = (
            options,
            dict.fromkeys(options, ""),
        )  # A small model weighs words far better than numbers.
    context = {"about": state, **({"question": question.instructions} if question.instructions else {})}
    types, chances = [(names[key], meaning) for key, meaning in options.items()], dict.fromkeys(names, 0.0)
    for order in (types, types[::-1]):  # A small model favours the first option, whatever it says.
        result = await chooser.acall(context=context, types=dict(order))
        if result.source is None:
            raise (ModelError if result._model_failed else InputError)(result.error)
        for name in usage:
            usage[name] += result[name] or 0
        for key, name in names.items():
            chances[key] += (result._probabilities or {}).get(name, 1.0) / 2
    return chances


def _answer(question: Noul | Choice | Score, chances: Mapping[str, float]) -> dict[str, Any]:
    total = sum(chances.values())
    chances = {key: chance / total if total else 1 / len(chances) for key, chance in chances.items()}
    if isinstance(question, Noul):
        return {"type": "noul", "noul": chances["true"]}
    best = max(chances, key=lambda key: chances[key])
    confidence = confidence_of(list(chances.values()), ordered=isinstance(question, Score))
    shared = {"type": question.type, "probabilities": chances, "confidence": confidence}
    if isinstance(question, Choice):
        return {**shared, "choice": best}
    legend = {str(level): meaning for level, meaning in enumerate(question.criteria)}
    return {
        **shared,
        "score": sum(int(level) * chance for level, chance in chances.items()),
        "legend": legend,
    }
