"""Give instructions its learned stage: weights over readings for a board, or heads for other operations."""

from __future__ import annotations

import random
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tqdm.auto import tqdm

from adjudge.errors import InputError, require_extra
from adjudge.modules.case import did_you_mean
from adjudge.modules.compiled import Row, log_odds, logistic
from adjudge.modules.instructions.decision import Instructions, comparable_fields
from adjudge.modules.instructions.drafts import Draft
from adjudge.modules.instructions.joins import join_signs, joins_in
from adjudge.modules.instructions.opinions import is_familiar, outcome_of
from adjudge.modules.instructions.static import STATIC_WEIGHTS
from adjudge.modules.instructions.weighing import Weights
from adjudge.optimize.calibration import fit_platt
from adjudge.optimize.dataset import input_key
from adjudge.optimize.learned.fitted import LEAST_ROWS, Fitted, Learning
from adjudge.optimize.learned.optimizer import LearnedOptimizer
from adjudge.signatures.instructions import BOARD_OPERATIONS

_FOLDS, _ENOUGH_TRIALS = 4, 1400
_SPARSITY = 0.08
_OUTCOMES = ("proposal", "clarification", "refusal", "chat", *BOARD_OPERATIONS)
_MOST_JOINED_ROWS = 5000
_CONNECTIVES = (" and ", " and ", " and ", ", ", ". ", " and then ", ", also ", "; ")


def fit_instructions(job: Learning) -> Fitted:
    settings, program, rows, dev = job.settings, job.program, job.rows, job.dev
    program.compiled.weighing = None
    if program.types is not None or any(row.get("types") for row in rows):
        fitted = settings.fit(program, rows, dev)
        if program.compiled.learned:
            program.compiled.weighing = {"joins": _fit_joins(rows, settings.seed)}
        return fitted
    if len({input_key(program, row) for row in [*rows, *dev]}) < LEAST_ROWS:
        return Fitted({"skipped": f"it needs at least {LEAST_ROWS} different rows"})
    require_extra("learned", "the learned stage (leave it out with --no-learned)", "scipy")
    for outcome in settings.max_error_for.keys() - set(_OUTCOMES):
        raise InputError(f"there is no outcome or operation {outcome!r}. {did_you_mean(outcome, _OUTCOMES)}")
    with tqdm(total=100, desc="Learning", unit="%", disable=not settings.progress, leave=False) as bar:
        return _fit_board(settings, program, rows, dev, bar.update)


def lessons_from(program: Instructions, rows: Sequence[Row], **options: Any) -> Any:
    from adjudge.optimize.learned.fit_readings import Lessons, leads_to

    def same(operation: Mapping[str, Any], draft: Draft) -> bool:
        return operation["type"] == draft.type and comparable_fields(
            operation["fields"]
        ) == comparable_fields(draft.fields)

    lessons = Lessons(**options)
    for row in rows:
        case, expected = program.labelled(row)
        # The label of a follow-up is for the whole exchange, and says nothing of the message alone.
        lattice = {} if case.conversation.history else case.conversation.lattice
        lessons.add(lattice, *leads_to({"outcome": program.label_of(case, expected), **expected}, same))
    return lessons


def _fit_board(
    settings: LearnedOptimizer,
    program: Instructions,
    train: list[Row],
    dev: list[Row],
    advance: Callable[[int], Any],
) -> Fitted:
    from adjudge.optimize.learned.bounds import Graded, certify, split_for_calibration

    rows = [*train, *dev]
    fitting, held = split_for_calibration(program, rows, len(train), settings.seed)
    lessons = lessons_from(program, rows)
    advance(20)
    most_characters = 2 * max(len(rows[group[0]]["message"]) for group in fitting)

    def fit(part: Sequence[list[int]]) -> Weights:
        weights: Weights = lessons.fit(
            [number for group in part for number in group], STATIC_WEIGHTS, _SPARSITY
        )
        advance(13)
        return weights

    def graded(weights: Weights, row: Row) -> Graded:
        case, expected = program.labelled(row)
        drafts, chance = case.conversation.read(weights)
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
    program.compiled.weighing = {
        **thresholds,
        "slope": slope,
        "intercept": intercept,
        "most_characters": most_characters,
        "beats_model": None,
        "calibrated": weights,
        "fullest": fit([list(range(len(rows)))]),
    }
    return fitted


def _fit_joins(rows: Sequence[Row], seed: int) -> dict[str, float]:
    """Single requests show both kinds of place: join two for a boundary, and look inside one for none."""
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression

    chance = random.Random(seed)
    singles = [row["message"].strip() for row in rows if len(row["expected"].get("operations", ())) == 1]
    examples: list[tuple[list[str], bool]] = []
    for text in singles:
        examples += [(join_signs(text[: j.start()], j[0], text[j.end() :]), False) for j in joins_in(text)]
    for text in chance.sample(singles, min(len(singles), _MOST_JOINED_ROWS)):
        examples.append((join_signs(chance.choice(singles), chance.choice(_CONNECTIVES), text), True))
        parts = text.split()  # What does not open a request is the same with "and" before it.
        for place in chance.sample(range(1, len(parts)), min(2, len(parts) - 1) if parts else 0):
            examples.append((join_signs(" ".join(parts[:place]), " and ", " ".join(parts[place:])), False))
    if len({answer for _, answer in examples}) < 2:
        return {"strong 1": 1.0}
    vectorizer = DictVectorizer()
    model = LogisticRegression(C=3, fit_intercept=False, max_iter=500).fit(
        vectorizer.fit_transform(dict.fromkeys(signs, 1) for signs, _ in examples),
        [answer for _, answer in examples],
    )
    weights = zip(vectorizer.feature_names_, model.coef_[0].round(2).tolist(), strict=True)
    return {sign: weight for sign, weight in weights if abs(weight) >= 0.05}
