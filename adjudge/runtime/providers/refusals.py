"""The options that an endpoint has turned down, so that later calls go without them."""

from __future__ import annotations

import re
import time

import dspy

from adjudge.runtime.json_schema import Schema

_REMEMBERED_SECONDS = 600  # A server may be upgraded, and an error may have been misread.
_MOST_REMEMBERED = 1000
_THIS_SCHEMA = re.compile(r"\b(schema|grammar)", re.IGNORECASE)
_STRUCTURE = re.compile(r"schema|response_format|output_config|grammar|structured output", re.IGNORECASE)
_NO_SUCH_OPTION = re.compile(
    r"unknown|unrecognized|unavailable|unsupported|not support|extra inputs|must be", re.IGNORECASE
)


class Refusals:
    def __init__(self) -> None:
        self._until: dict[str | int, float] = {}

    def takes_schema(self, schema: Schema) -> bool:
        return not self._until or (self._takes("schemas") and self._takes(hash(repr(schema))))

    def takes_temperature(self) -> bool:
        return self._takes("temperature")

    def learn(self, error: Exception, schema: Schema | None, *, with_temperature: bool) -> bool:
        """Whether the error blames an option that was sent, and that the next call will do without."""
        said, is_invalid = str(error), isinstance(error, dspy.LMInvalidRequestError)
        blames_schema = bool(_THIS_SCHEMA.search(said))
        option: str | int
        if schema is not None and (
            (is_invalid and _STRUCTURE.search(said))
            # Ollama and llama.cpp answer with a 500 to a schema that they cannot make a grammar of.
            or (blames_schema and isinstance(error, dspy.LMServerError))
        ):
            option = "schemas" if _NO_SUCH_OPTION.search(said) and not blames_schema else hash(repr(schema))
        elif with_temperature and is_invalid and "temperature" in said.lower():
            option = "temperature"
        else:
            return False
        # Replaced whole, as other threads are reading it.
        latest = list(self._until.items())[-_MOST_REMEMBERED:]
        self._until = {**dict(latest), option: time.monotonic() + _REMEMBERED_SECONDS}
        return True

    def _takes(self, option: str | int) -> bool:
        return self._until.get(option, 0) <= time.monotonic()
