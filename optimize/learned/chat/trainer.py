"""Give instructions its learned stage: weights over parses for a board, or heads for other operations."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tqdm.auto import tqdm

from adjudge.modules.core.values import labelled
from adjudge.modules.instructions.decision import Instructions, comparable_fields
from adjudge.modules.instructions.drafts import Draft
from adjudge.modules.instructions.parser.conversation import conversation_of
from adjudge.modules.instructions.parser.scoring import Weights
from adjudge.modules.instructions.parser.stage import Parser, is_familiar, outcome_of, static_weights
from adjudge.modules.instructions.requests import Requests
from adjudge.modules.learned.heads.stage import Heads
from adjudge.modules.learned.odds import log_odds, logistic
from adjudge.modules.learned.protocol import LEAST_ROWS, Fitted, Learning, Settings
from adjudge.modules.schema.case import Row
from adjudge.optimize.dataset import input_key
from adjudge.optimize.learned.chat.joins import fit_joins
from adjudge.optimize.learned.heads.trainer import train_heads
from adjudge.optimize.learned.logistic import fit_platt, require_learned
from adjudge.runtime.errors import InputError
from adjudge.runtime.text import did_you_mean
from adjudge.signatures.instructions import BOARD_OPERATIONS

_FOLDS, _ENOUGH_TRIALS = 4, 1400
_SPARSITY = 0.08
_OUTCOMES = ("proposal", "clarification", "refusal", "chat", *BOARD_OPERATIONS)


def train_instructions(job: Learning) -> Fitted:
    settings, program, rows, dev = job.settings, job.program, job.rows, job.dev
    if program.types is not None or any(row.get("types") for row in rows):
        fitted = train_heads(job)
        if isinstance(fitted.stage, Heads):
            fitted.stage = Requests(fitted.stage, fit_joins(rows, settings.seed))
        return fitted
    if len({input_key(program, row) for row in [*rows, *dev]}) < LEAST_ROWS:
        return Fitted({"skipped": f"it needs at least {LEAST_ROWS} different rows"})
    require_learned()
    for outcome in settings.max_error_for.keys() - set(_OUTCOMES):
        raise InputError(f"there is no outcome or operation {outcome!r}. {did_you_mean(outcome, _OUTCOMES)}")
    with tqdm(total=100, desc="Learning", unit="%", disable=not settings.progress, leave=False) as bar:
        return _fit_board(settings, program, rows, dev, bar.update)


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

    def graded(weights: Weights, row: Row) -> Graded:
        case, expected = labelled(program, row)
        drafts, chance = conversation_of(case).read(weights)
        proposal = case.proposal(drafts)
        is_eligible = is_familiar(case, most_characters) and not any(draft.open_ended for draft in drafts)
        outcome = outcome_of(drafts, proposal.outcome, settings.max_error_for)
        right = program.is_right(case, expected, program.to_plain(case, proposal))
        return Graded(row, log_odds(chance) if is_eligible else None, outcome, right)

    planning: list[Graded] = []
    for fold in range(_FOLDS):
        if len(planning) < _ENOUGH_TRIALS:
            weights = fit([group for place, group in enumerate(fitting) if place % _FOLDS != fold])
            planning += [graded(weights, rows[group[0]]) for group in fitting[fold::_FOLDS]]
    scores = [(each.confidence, each.right) for each in planning if each.confidence is not None] or [
        (0.0, False)
    ]
    slope, intercept = fit_platt([score for score, _ in scores], [right for _, right in scores])

    def calibrated(trials: Sequence[Graded]) -> list[Graded]:
        return [
            t if t.confidence is None else t._replace(confidence=logistic(slope * t.confidence + intercept))
            for t in trials
        ]

    weights = fit(fitting)
    trials = calibrated([graded(weights, rows[number]) for number in held])
    thresholds, fitted = certify(
        calibrated(planning), trials, settings.max_error, settings.max_error_for, len(rows)
    )
    fitted.stage = Parser(
        weights, fit([list(range(len(rows)))]), slope, intercept, most_characters, **thresholds
    )
    return fitted
