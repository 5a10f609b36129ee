"""Texts in, vectors out."""

from __future__ import annotations

import functools
import os
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from adjudge.runtime.cores import cpu_threads
from adjudge.runtime.deadline import check_deadline
from adjudge.runtime.encoder.edition import DEFAULT_ENCODER as DEFAULT_ENCODER
from adjudge.runtime.encoder.edition import Edition, about_of, current_edition, find_edition, first_pooling
from adjudge.runtime.encoder.fetching import GRAPH, TOKENIZER
from adjudge.runtime.encoder.reading import INNER, POOLS
from adjudge.runtime.errors import ModelError
from adjudge.runtime.native import native_work

Vectors = NDArray[np.float32]
_BATCH_ROWS = 256


@dataclass(frozen=True)
class Encoded:
    text: str
    vector: Vectors
    """The whole text's, of unit length."""
    tokens: Vectors
    spans: list[tuple[int, int]]
    """Where in the text each token is."""
    inner: Vectors | None = None
    """The tokens again, from an inner layer."""


class Encoder:
    def __init__(self, edition: Edition) -> None:
        folder = find_edition(edition)
        about = about_of(folder)
        self.edition, self._window = edition, about["window"] - 2
        self._pools = [POOLS[mode] for mode in (edition.pooling or first_pooling(about)).split("+")]
        with native_work():
            self._open(folder)

    def _open(self, folder: Path) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # It would report its use to its maker.
        import onnxruntime
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._marks = self._tokenizer.encode("").ids
        options = onnxruntime.SessionOptions()
        # One thread a text: concurrent callers then scale, and no thread spins beside the LM's.
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        self._session = onnxruntime.InferenceSession(folder / GRAPH, options, ["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._output = [self._session.get_outputs()[0].name, *[INNER] * self.edition.has_inner]

    def encode(self, text: str) -> Encoded:
        """A long text is read in windows, so that every token counts. Each starts with the prefix."""
        prefix = self.edition.prefix
        with native_work():
            encoding = self._tokenizer.encode(prefix + text, add_special_tokens=False)
        ids, spans, lead = encoding.ids, encoding.offsets, 0
        if prefix:
            lead = len(list(takewhile(lambda span: span[1] <= len(prefix), spans)))
            spans = [(max(0, start - len(prefix)), end - len(prefix)) for start, end in spans[lead:]]
        room = self._window - lead
        if room < 1:
            raise ModelError(f"the prefix of the encoder {self.edition.name} fills its whole window")
        starts = range(lead, max(len(ids), lead + 1), room)
        windows = [self._run(ids[:lead] + ids[start : start + room]) for start in starts]
        total = np.concatenate([np.add.reduce([pool(each[0]) for each in windows]) for pool in self._pools])
        tokens, *inner = (
            np.concatenate([each[1 + lead : -1] for each in layer]) for layer in zip(*windows, strict=True)
        )
        return Encoded(text, total / np.sqrt(total @ total), tokens, spans, *inner)

    def token_ids(self, text: str, most: int) -> list[int]:
        """The start of a text, as the encoder is given it."""
        ids = self._tokenizer.encode(self.edition.prefix + text, add_special_tokens=False).ids
        return [self._marks[0], *ids[: most - 2], self._marks[-1]]

    def encode_many(self, texts: Sequence[str]) -> Iterator[Encoded]:
        """Batches spread over the cores. Texts share no tensor: int8 scales would make a text's vector
        depend on its neighbours, and a bound measured in batches would not cover a single call.
        """
        with ThreadPoolExecutor(cpu_threads()) as pool:
            for start in range(0, len(texts), _BATCH_ROWS):
                yield from pool.map(self.encode, texts[start : start + _BATCH_ROWS])

    def _run(self, ids: list[int]) -> list[Vectors]:
        tokens = np.array([[self._marks[0], *ids, self._marks[-1]]], np.int64)
        feed = {
            name: tokens if name == "input_ids" else np.full_like(tokens, name == "attention_mask")
            for name in self._inputs
        }
        check_deadline()
        with native_work():
            return [layer[0] for layer in self._session.run(self._output, feed)]


_encoder_of = functools.cache(Encoder)
_registry_lock = threading.Lock()


def shared_encoder(which: str | Edition) -> Encoder:
    """A name stands for the edition that a new compile gets."""
    edition = current_edition(which) if isinstance(which, str) else which
    with _registry_lock:
        return _encoder_of(edition)
