"""Pick the likeliest way to read a whole message: where its requests begin and end, and what each asks."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping

from adjudge.modules.instructions.drafts import Draft
from adjudge.modules.instructions.parser.parses import Parse
from adjudge.runtime.deadline import check_deadline

Weights = Mapping[str, Mapping[str, float]]  # a table's name, a feature, its weight
Lattice = Mapping[tuple[int, int], list[Parse]]
Scored = Mapping[tuple[int, int], list[tuple[float, Draft | None]]]
_FAIR_DOUBT = 0.25


def best_parse(
    lattice: Lattice, weights: Weights, *, lacking: Collection[str] = ()
) -> tuple[list[Draft], float]:
    """The drafts, and the probability of all the parses that come to the same.

    With `lacking`, one of the drafts lacks one of those fields, if any parse allows it.
    """
    totals: dict[tuple[str, int], float] = {}

    def score(parse: Parse) -> float:
        check_deadline()
        total = 0.0
        for name, features in parse.evidence:
            if (known := totals.get((name, id(features)))) is None:
                table = weights.get(name, {})
                known = totals[name, id(features)] = sum([table.get(feature, 0.0) for feature in features])
            total += known
        return total

    scored = {run: [(score(each), each.draft) for each in parses] for run, parses in lattice.items()}
    drafts, total = _likeliest(scored)
    if lacking:
        drafts = _likeliest_with_a_gap(scored, lacking)
    elif any(map(_proposes, drafts)):
        # A proposal that nobody asked for is worse than a missed one, so a fair doubt is enough.
        quiet = {run: [each for each in options if not _proposes(each[1])] for run, options in scored.items()}
        if all(quiet[first, last] for first, last in quiet if last - first == 1):
            others, mass = _likeliest(quiet)
            drafts = others if math.exp(mass - total) > _FAIR_DOUBT else drafts
    return drafts, math.exp(min(0.0, _mass_of(drafts, scored) - total))


def _proposes(draft: Draft | None) -> bool:
    return draft is not None and not draft.missing and not draft.refusal


def _likeliest(scored: Scored) -> tuple[list[Draft], float]:
    """The best path's drafts, and the log of all paths' mass."""
    best: dict[int, tuple[float, list[Draft]]] = {0: (0.0, [])}
    mass = {0: 0.0}
    for (first, last), options in scored.items():
        if options:
            top, draft = max(options, key=lambda option: option[0])
            if last not in best or best[first][0] + top > best[last][0]:
                best[last] = best[first][0] + top, [*best[first][1], *([draft] if draft else [])]
            mass[last] = _log_sum([mass.get(last, -math.inf), *(mass[first] + each for each, _ in options)])
    return best[max(best)][1], mass[max(best)]


def _likeliest_with_a_gap(scored: Scored, lacking: Collection[str]) -> list[Draft]:
    best: dict[tuple[int, bool], tuple[float, list[Draft]]] = {(0, False): (0.0, [])}
    for (first, last), options in scored.items():
        for has_gap in (has_gap for has_gap in (False, True) if (first, has_gap) in best):
            before, drafts = best[first, has_gap]
            for score, draft in options:
                gap = draft.missing[0] if draft and draft.missing and not draft.refusal else None
                if gap is not None and gap not in lacking:
                    continue
                state = last, has_gap or gap is not None
                if state not in best or before + score > best[state][0]:
                    best[state] = before + score, [*drafts, *([draft] if draft else [])]
    return best[max(best)][1]


def gist(draft: Draft) -> object:
    """Equal for drafts that give the same result."""
    if draft.refusal or draft.open_ended:
        return "refused" if draft.refusal else "open-ended"
    return draft.type, draft.fields, draft.missing


def _mass_of(drafts: list[Draft], scored: Scored) -> float:
    wanted, pieces = list(map(gist, drafts)), max(last for _, last in scored)
    mass: dict[int, dict[int, float]] = {0: {0: 0.0}}  # pieces read, drafts given
    for (first, last), options in scored.items():
        check_deadline()
        gists = [(score, draft and gist(draft)) for score, draft in options]
        fitting = [(score, each) for score, each in gists if each is None or each in wanted]
        for given, before in mass.get(first, {}).items():
            if len(wanted) - given > pieces - first:
                continue  # Too few pieces are left to give the rest.
            for score, each in fitting:
                if each is None or (given < len(wanted) and each == wanted[given]):
                    after, reached = mass.setdefault(last, {}), given + (each is not None)
                    after[reached] = _log_sum([after.get(reached, -math.inf), before + score])
    return mass[max(mass)][len(wanted)]


def _log_sum(scores: list[float]) -> float:
    top = max(scores)
    return top + math.log(sum([math.exp(score - top) for score in scores]))
