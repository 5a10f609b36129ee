"""Learn to settle readiness's doubts: a logistic model over a mention's cues and nearby words.

The tuned reader, whose view counts as much, is copied in as it is shipped. Neither is ever certified.
"""

from __future__ import annotations

import json
from importlib.resources import files

from adjudge.errors import require_extra
from adjudge.modules.readiness.decision import Readiness, is_blocker
from adjudge.modules.readiness.weighing import mention_features, weigh
from adjudge.optimize.learned.fitted import LEAST_ROWS, Fitted, Learning


def fit_doubts(job: Learning) -> Fitted:
    program: Readiness = job.program
    rows, held_out = job.split()  # With the rows that rules answer: their mentions teach too.
    require_extra("learned", "the learned stage (leave it out with --no-learned)", "sklearn")
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression

    taught = {}
    for row in rows:
        case, expected = program.labelled(row)
        for mention in [*case.findings.files, *case.findings.names]:
            if (blocks := is_blocker(expected, mention)) is not None:
                taught[mention.subject, mention.passage, blocks] = mention_features(mention)
    answers = [blocks for _, _, blocks in taught]
    if min(sum(answers), len(answers) - sum(answers)) < LEAST_ROWS or not held_out:
        return Fitted(
            {"skipped": f"it needs {LEAST_ROWS} labelled blockers, and as many mentions that do not block"}
        )
    vectorizer = DictVectorizer()
    model = LogisticRegression(C=1, fit_intercept=False, max_iter=1000).fit(
        vectorizer.fit_transform(taught.values()), answers
    )
    weights = zip(vectorizer.feature_names_, model.coef_[0].round(3).tolist(), strict=True)
    program.compiled.weighing = weighing = {
        "weights": {name: weight for name, weight in weights if abs(weight) >= 0.01},
        "reader": json.loads((files("adjudge.data") / "readiness/reader.json").read_bytes()),
        "beats_model": None,
    }
    right = []
    for row in held_out:
        case, expected = program.labelled(row)
        right.append(
            program.is_right(
                case, expected, program.to_plain(case, weigh(weighing, case.findings)[1].verdict())
            )
        )
    return Fitted.uncertified(held_out, right)
