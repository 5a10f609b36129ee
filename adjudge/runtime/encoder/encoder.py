"""Texts in, vectors out."""

from __future__ import annotations

import functools
import json
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from adjudge.runtime.cores import cpu_threads
from adjudge.runtime.encoder.fetching import ABOUT, GRAPH, TOKENIZER, prepare_encoder

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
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


class Encoder:
    def __init__(self, name: str, changes: str = "") -> None:
        folder = prepare_encoder(name, changes)
        import onnxruntime
        from tokenizers import Tokenizer

        about = json.loads((folder / ABOUT).read_bytes())
        self.name, self.sha256 = name, str(about["sha256"])
        self._window, self._first_token = about["window"] - 2, about["first_token"]
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._marks = self._tokenizer.encode("").ids
        options = onnxruntime.SessionOptions()
        # One thread a text: concurrent callers then scale, and no thread spins beside the LM's.
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        self._session = onnxruntime.InferenceSession(folder / GRAPH, options, ["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._output = [self._session.get_outputs()[0].name]

    def encode(self, text: str) -> Encoded:
        """A long text is read in windows, so that every token counts."""
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        ids = encoding.ids
        windows = [
            self._run(ids[start : start + self._window]) for start in range(0, len(ids) or 1, self._window)
        ]
        total = np.add.reduce([each[0] * len(each) if self._first_token else each.sum(0) for each in windows])
        tokens = (
            windows[0][1:-1] if len(windows) == 1 else np.concatenate([window[1:-1] for window in windows])
        )
        return Encoded(text, total / np.sqrt(total @ total), tokens, encoding.offsets)

    def encode_many(self, texts: Sequence[str]) -> Iterator[Encoded]:
        """Batches spread over the cores. Texts share no tensor: int8 scales would make a text's vector
        depend on its neighbours, and a bound measured in batches would not cover a single call.
        """
        with ThreadPoolExecutor(cpu_threads()) as pool:
            for start in range(0, len(texts), _BATCH_ROWS):
                yield from pool.map(self.encode, texts[start : start + _BATCH_ROWS])

    def _run(self, ids: list[int]) -> Vectors:
        tokens = np.array([[self._marks[0], *ids, self._marks[-1]]], np.int64)
        feed = {
            name: tokens if name == "input_ids" else np.full_like(tokens, name == "attention_mask")
            for name in self._inputs
        }
        vectors: Vectors = self._session.run(self._output, feed)[0][0]
        return vectors


_encoder_named = functools.cache(Encoder)
_registry_lock = threading.Lock()


def shared_encoder(name: str) -> Encoder:
    with _registry_lock:
        return _encoder_named(name)
