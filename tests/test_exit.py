"""A process exits with 0, and in silence, whatever its abandoned calls are doing."""

import pytest
from conftest import SMALL_MODEL

import adjudge

CANCEL = """
async def main():
    task = asyncio.create_task(route.acall(context=text))
    await asyncio.sleep({})
    task.cancel()
asyncio.run(main())
"""
WAYS = {
    "deadline": "route.configure(deadline=0.05); route(context=text)",
    "cancelled": "route(context='hi')" + CANCEL.format(0.1),
    "cancelled while loading": CANCEL.format(0.25),
    "a daemon that goes on calling": """
route(context='hi')
threading.Thread(target=lambda: [route(context=text) for _ in range(999)], daemon=True).start()
time.sleep(0.1)
""",
}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    rows = [
        {"context": f"my {thing} {n} is late", "expected": thing}
        for thing in ("card", "refund")
        for n in range(20)
    ]
    folder = tmp_path_factory.mktemp("exit") / "router"
    adjudge.compile(adjudge.Choose(lm="none"), rows, progress=False).save(folder)
    return folder


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("engine", ["encoder", "llama"])
def test_an_abandoned_call_does_not_crash_the_exit(engine, way, program, python):
    setup = {
        "encoder": f"route, text = adjudge.load({str(program)!r}, lm='none'), 'my card is late ' * 3000",
        "llama": f"route, text = adjudge.Choose(['a', 'b'], lm={SMALL_MODEL!r}), 'late ' * 1500",
    }
    done = python(f"import adjudge, asyncio, threading, time\n{setup[engine]}\n{WAYS[way]}\nprint('end')")
    assert done.stdout == "end\n" and "terminate" not in done.stderr and "Traceback" not in done.stderr


def test_an_exit_handler_may_still_decide(program, python):
    done = python(
        "import atexit; atexit.register(lambda: print(route(context='my card is late').value))\n"
        f"import adjudge; route = adjudge.load({str(program)!r}, lm='none'); route(context='hi')"
    )
    assert done.stdout == "card\n"
