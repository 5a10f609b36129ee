"""The public surface as lines of text. `python tests/surface.py` prints them."""

import importlib
import inspect

import adjudge
from adjudge.cli import make_parser
from adjudge.server.openapi import describe

MEMBERS = {
    "Decision": "acall run_many configure save metric declare prepare text_of_row rule static_answer "
    "ask check "
    "from_caller to_plain read_expected is_right label_of fields_of shape_of to_parts from_parts opinion",
    "Result": "to_dict",
    "Report": "to_dict save",
    "LearnedOptimizer": "compile",
    "Poller": "poll apoll poll_many apoll_many next_action",
    "DSPyBackend": "choose_type fill make decide achoose_type afill amake adecide",
}


def parameters(name, thing):
    yield name
    target = thing.__init__ if inspect.isclass(thing) and not hasattr(thing, "model_fields") else thing
    for place, each in enumerate(inspect.signature(target).parameters.values() if callable(thing) else ()):
        if each.name != "self" and each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL):
            position = "" if each.kind is each.KEYWORD_ONLY else f" at {place}"
            yield f"{name}({each.name}{position})"  # An argument may become optional.
            if each.default is not each.empty:
                yield f"{name}({each.name}?{position})"


def surface():
    for module in (adjudge, *map(importlib.import_module, ("adjudge.testing", "adjudge.extend"))):
        for name in module.__all__:
            yield from parameters(f"{module.__name__}.{name}", thing := getattr(module, name))
            for member in MEMBERS.get(name, "").split():
                yield from parameters(f"adjudge.{name}.{member}", getattr(thing, member))
    yield from (f"result.{key}" for key in adjudge.Result().to_dict())
    report = adjudge.evaluate(adjudge.Choose(lm="none"), [{"text": "x", "label": "a"}], progress=False)
    yield from (f"report.{key}" for key in report.to_dict())
    for command, parser in make_parser()._subparsers._group_actions[0].choices.items():
        yield from (
            f"adjudge {command} {flag}" for action in parser._actions for flag in action.option_strings
        )
    yield from (f"route {path}" for path in describe({}, secured=False)["paths"])


if __name__ == "__main__":
    print(*sorted(surface()), sep="\n")
