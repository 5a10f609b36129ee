"""Give instructions its learned stage: weights over parses for a board, or heads for other operations."""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from tqdm.auto import tqdm

from adjudge.modules.core.values import labelled
from adjudge.modules.instructions.board import read_board
from adjudge.modules.instructions.case import InstructionsCase
from adjudge.modules.instructions.decision import Instructions, comparable_fields
from adjudge.modules.instructions.drafts import Draft
from adjudge.modules.instructions.parser.conversation import conversation_of
from adjudge.modules.instructions.parser.lexicon import KINDS
from adjudge.modules.instructions.parser.message import Message
from adjudge.modules.instructions.parser.reading import Reading
from adjudge.modules.instructions.parser.scoring import Weights
from adjudge.modules.instructions.parser.stage import (
    Parser,
    may_be_sure,
    outcome_of,
    standing,
    static_weights,
)
from adjudge.modules.instructions.requests import Requests
from adjudge.modules.learned.heads.stage import Heads
from adjudge.modules.learned.protocol import LEAST_ROWS, Fitted, Learning, Settings
from adjudge.modules.schema.case import Row
from adjudge.optimize.dataset import input_key
from adjudge.optimize.learned.chat.joins import fit_joins
from adjudge.optimize.learned.heads.trainer import refuse_heads_options, train_heads
from adjudge.optimize.learned.logistic import fit_logistic, require_learned
from adjudge.runtime.errors import InputError
from adjudge.runtime.text import did_you_mean
from adjudge.signatures.instructions import BOARD_OPERATIONS

_FOLDS, _LEAST_USES = 4, 2
_SPARSITY = 0.08
_OUTCOMES = ("proposal", "clarification", "refusal", "chat", *BOARD_OPERATIONS)


def train_instructions(job: Learning) -> Fitted:
    settings, program, rows, dev = job.settings, job.program, job.rows, job.dev
    if not all(labelled(program, row)[0].has_board_operations for row in rows):
        fitted = train_heads(replace(job, settings=_stricter_on_destructive(job)))
        if isinstance(fitted.stage, Heads):
            fitted.stage = Requests(fitted.stage, fit_joins(rows, settings.seed))
        return fitted
    refuse_heads_options(job)
    if len({input_key(program, row) for row in [*rows, *dev]}) < LEAST_ROWS:
        return Fitted({"skipped": f"it needs at least {LEAST_ROWS} different rows"})
    require_learned()
    for outcome in settings.max_error_for.keys() - set(_OUTCOMES):
        raise InputError(f"there is no outcome or operation {outcome!r}. {did_you_mean(outcome, _OUTCOMES)}")
    with tqdm(
        total=100, desc="Learning", unit="%", disable=not settings.progress or None, leave=False
    ) as bar:
        return _fit_board(settings, program, rows, dev, bar.update)


def _stricter_on_destructive(job: Learning) -> Settings:
    case, settings = labelled(job.program, job.rows[0])[0], copy.copy(job.settings)
    halved = {
        name: settings.max_error / 2
        for name in (case.own.types if case.own else ())
        if case.is_destructive(name)
    }
    settings.max_error_for = halved | settings.max_error_for
    return settings


def examples_from(program: Instructions, rows: Sequence[Row], **options: Any) -> Any:
    from adjudge.optimize.learned.chat.crf import Examples, leads_to

    def same(operation: Mapping[str, Any], draft: Draft) -> bool:
        return operation["type"] == draft.type and comparable_fields(
            operation["fields"]
        ) == comparable_fields(draft.fields)

    examples = Examples(**options)
    for row in rows:
        case, expected = labelled(program, row)
        # The label of a follow-up is for the whole exchange, and says nothing of the message alone.
        lattice = {} if case.history else conversation_of(case).lattice
        examples.add(lattice, *leads_to({"outcome": program.label_of(case, expected), **expected}, same))
    return examples


def fit_static_weights(program: Instructions, rows: Sequence[Row]) -> Weights:
    """Few and coarse, and over kinds of words alone, so that they suit any team."""
    examples = examples_from(program, rows, keep=lambda feature: feature[0] != "=")
    tables = {
        name: {feature: round(weight, 1) for feature, weight in table.items() if abs(weight) >= 0.15}
        for name, table in examples.fit(range(len(rows)), {}, sparsity=2.2).items()
    }
    return {name: table for name, table in tables.items() if table}


def _fit_board(
    settings: Settings,
    program: Instructions,
    train: list[Row],
    dev: list[Row],
    advance: Callable[[int], Any],
) -> Fitted:
    from adjudge.optimize.learned.bounds import Graded, certify, split_for_calibration

    rows = [*train, *dev]
    fitting, held = split_for_calibration(program, rows, len(train), settings.seed)
    examples = examples_from(program, rows)
    advance(20)
    most_characters = 2 * max(len(rows[group[0]]["message"]) for group in fitting)

    def fit(part: Sequence[list[int]]) -> Weights:
        weights: Weights = examples.fit(
            [number for group in part for number in group], static_weights(), _SPARSITY
        )
        advance(13)
        return weights

    def tried(weights: Weights, row: Row) -> _Trial:
        case, expected = labelled(program, row)
        reading = Reading(case, weights)
        proposal = case.proposal(reading.drafts)
        right = program.is_right(case, expected, program.to_plain(case, proposal))
        return _Trial(
            row, case, reading, proposal.outcome, reading.features(proposal.outcome, english), right
        )

    def graded(trust: Mapping[str, float], trial: _Trial) -> Graded:
        odds = sum(trust.get(name, 0.0) * value for name, value in trial.features.items())
        is_eligible = may_be_sure(trial.case, trial.reading, english, most_characters)
        outcome = outcome_of(trial.reading.drafts, trial.outcome, settings.max_error_for)
        return Graded(
            trial.row,
            standing(trial.case, trial.reading, odds) if is_eligible else None,
            outcome,
            trial.right,
        )

    english, folds = _english_in([rows[group[0]] for group in fitting]), []
    for fold in range(_FOLDS):
        weights = fit([group for place, group in enumerate(fitting) if place % _FOLDS != fold])
        folds.append([tried(weights, rows[group[0]]) for group in fitting[fold::_FOLDS]])
    planning = []
    for own in folds:
        trust = _fit_trust([trial for other in folds if other is not own for trial in other])
        planning += [graded(trust, trial) for trial in own]
    weights, trust = fit(fitting), _fit_trust([trial for each in folds for trial in each])
    trials = [graded(trust, tried(weights, rows[number])) for number in held]
    thresholds, fitted = certify(planning, trials, settings, len(rows))
    del fitted.record["reference"]  # Its guesses give another confidence than the one that is graded here.
    fitted.stage = Parser(
        weights, fit([list(range(len(rows)))]), trust, english, most_characters, **thresholds
    )
    return fitted


class _Trial(NamedTuple):
    row: Row
    case: InstructionsCase
    reading: Reading
    outcome: str
    features: dict[str, float]
    right: bool


def _fit_trust(trials: Sequence[_Trial]) -> dict[str, float]:
    # Two made-up trials say that a likely parse is right, which is all there is to go on with few rows.
    features = [{"odds": 4.0}, {"odds": -4.0}, *(each.features for each in trials)]
    return fit_logistic(
        features, [True, False, *(each.right for each in trials)], strength=0.1, smallest=0.01
    )


def _english_in(rows: Sequence[Row]) -> frozenset[str]:
    """The words of messages that are mostly made of the parser's own."""
    counts: Counter[str] = Counter()
    for row in rows:
        message = Message(row["message"], read_board(row.get("board")))
        own = [kind for n, kind in enumerate(message.kinds) if message.is_word(n) and not kind.isupper()]
        if 2 * sum(kind.startswith("word") for kind in own) <= len(own):
            counts.update({word for word in message.words if word.isalpha()})
    least = _LEAST_USES if len(rows) > 1000 else 1
    return frozenset([*KINDS, *(word for word, count in counts.items() if count >= least)])
