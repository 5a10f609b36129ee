"""A user's own decisions, written against commit 67dfebd. Later versions must run them unchanged."""

from collections import Counter
from typing import Literal

import dspy

import adjudge
from adjudge.extend import Fitted, Opinion


class Route(dspy.Signature):
    """Route a support ticket."""

    ticket: str = dspy.InputField()
    team: Literal["billing", "login", "other"] = dspy.OutputField()
    about_money: bool = dspy.OutputField()


class Team(dspy.Signature):
    """Name the team for a support ticket."""

    ticket: str = dspy.InputField()
    team: str = dspy.OutputField()


def count_words(job):
    rows, held_out = job.split()
    votes = {}
    for row in rows:
        for word in row["ticket"].lower().split():
            votes.setdefault(word, Counter())[row["expected"]] += 1
    telling = {word: next(iter(teams)) for word, teams in votes.items() if len(teams) == 1 < teams.total()}
    job.program.compiled.weighing = {"weights": telling}
    right = [vote(telling, row["ticket"])[0] == row["expected"] for row in held_out]
    return Fitted.uncertified(held_out, right)


def vote(telling, text):
    votes = Counter(telling[word] for word in text.lower().split() if word in telling)
    return (votes.most_common(1) or [("Other", 0)])[0]


class ByWords(adjudge.Decision):
    name, learner = "by-words", count_words

    def __init__(self, **options):
        super().__init__(Team, **options)

    def opinion(self, case):
        if not self.compiled.weighing:
            return Opinion()
        team, votes = vote(self.compiled.weighing["weights"], case.text)
        return Opinion(team, is_sure=votes > 1, confidence=votes / (votes + 1))


class Desk(dspy.Module):
    def __init__(self, router):
        self.router = router

    def forward(self, **inputs):
        return self.router(**inputs)


OWN = {"own-outputs": lambda: adjudge.Decision(Route), "own-learner": ByWords}
