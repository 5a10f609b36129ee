"""Tune the encoder to a choice of type, by low-rank changes to its weights (LoRA). Needs the `tune` extra."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import autograd
import autograd.numpy as anp
import numpy as np
from autograd.extend import defvjp, primitive

from adjudge.runtime.encoder.encoder import Encoder, Vectors
from adjudge.runtime.encoder.tuning import Checkpoint, Matrices

_RANK, _BATCH_ROWS, _MOST_TOKENS = 16, 32, 64
_LEARNING_RATE, _WARM_UP = 1.5e-3, 0.1
_SHARPNESS, _TOKEN_DROPOUT = 13.0, 0.22
_PROJECTIONS = ("attention.self.query", "attention.self.key", "attention.self.value")
_LINEAR = (*_PROJECTIONS, "attention.output.dense", "intermediate.dense", "output.dense")
_CENTRES = "centres"


def tune(
    encoder: Encoder,
    checkpoint: Checkpoint,
    texts: Sequence[str],
    targets: Any,
    centres: Vectors,
    *,
    seconds: float,
    seed: int,
    on_step: Callable[[float], Any],
) -> Matrices:
    """Draw each text towards its labels' centres. Every text is read once, so repeat those that count more.

    Running out of `seconds` ends it early.
    """
    chance, weights = np.random.default_rng(seed), checkpoint.weights
    changes: dict[str, Any] = {_CENTRES: centres}
    for layer in (f"encoder.layer.{n}.{name}" for n in range(checkpoint.layers) for name in _LINEAR):
        outputs, inputs = weights[f"{layer}.weight"].shape
        changes[f"{layer}.down"] = chance.normal(0, inputs**-0.5, (_RANK, inputs)).astype(np.float32)
        changes[f"{layer}.up"] = np.zeros((outputs, _RANK), np.float32)

    def loss(changes: Any, ids: Any, wanted: Any) -> Any:
        scores = _SHARPNESS * anp.dot(_unit(_pooled(checkpoint, changes, ids)), _unit(changes[_CENTRES]).T)
        return anp.sum(anp.log(anp.sum(anp.exp(scores), 1)) - anp.sum(scores * wanted, 1)) / _BATCH_ROWS

    batches = list(_batches([encoder.token_ids(text, _MOST_TOKENS) for text in texts], chance))
    moments = {name: [np.zeros_like(each), np.zeros_like(each)] for name, each in changes.items()}
    started = time.monotonic()
    for step, (rows, ids) in enumerate(batches, 1):
        if (done := max(step / (len(batches) + 1), (time.monotonic() - started) / seconds)) >= 1:
            break
        rate = _LEARNING_RATE * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
        for name, slope in autograd.grad(loss)(changes, ids, targets[rows].astype(np.float32)).items():
            mean, square = moments[name]  # Adam
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope * slope - square)
            changes[name] -= rate * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
        on_step(done)
    return {name: each for name, each in changes.items() if name != _CENTRES}


def _batches(texts: list[list[int]], chance: np.random.Generator) -> Iterator[tuple[Any, Any]]:
    """Rows of about one length, each cut to the shortest by dropping tokens. So none needs padding."""
    lengths = np.array([max(3, 2 + chance.binomial(len(ids) - 2, 1 - _TOKEN_DROPOUT)) for ids in texts])
    order = np.argsort(lengths + chance.random(len(texts)))
    for start in chance.permutation(range(0, len(texts), _BATCH_ROWS)):
        rows = order[start : start + _BATCH_ROWS]
        length = min(int(np.median(lengths[rows])), *(len(texts[row]) for row in rows))
        kept = (1 + np.sort(chance.permutation(len(texts[row]) - 2)[: length - 2]) for row in rows)
        yield (
            rows,
            np.array([np.take(texts[row], [0, *inner, -1]) for row, inner in zip(rows, kept, strict=True)]),
        )


def _unit(vectors: Any) -> Any:
    return vectors * anp.sum(vectors * vectors, -1, keepdims=True) ** -0.5


def _gate(values: Any) -> Any:
    return 0.5 + 0.5 * np.tanh(values * (0.7978846 + 0.03567741 * values * values))


@primitive  # type: ignore[untyped-decorator]
def _gelu(values: Any) -> Any:
    return values * _gate(values)


def _gelu_slope(result: Any, values: Any) -> Callable[[Any], Any]:
    return lambda slope: slope * (_gate(values) + 0.3989423 * values * np.exp(-0.5 * values * values))


defvjp(_gelu, _gelu_slope)


def _pooled(checkpoint: Checkpoint, changes: Any, ids: Any) -> Any:
    """BERT's forward pass, and the sum over each row's tokens."""
    weights, (rows, length) = checkpoint.weights, ids.shape

    def linear(source: Any, name: str) -> Any:
        change = anp.dot(anp.dot(source, changes[f"{name}.down"].T), changes[f"{name}.up"].T)
        return anp.dot(source, weights[f"{name}.weight"].T) + weights[f"{name}.bias"] + change

    def norm(source: Any, name: str) -> Any:
        width = source.shape[1]
        level = source - anp.sum(source, 1, keepdims=True) / width
        return (
            _unit(level) * (weights[f"{name}.LayerNorm.weight"] * width**0.5)
            + weights[f"{name}.LayerNorm.bias"]
        )

    tokens, places, kinds = (
        weights[f"embeddings.{n}_embeddings.weight"] for n in ("word", "position", "token_type")
    )
    hidden = norm((tokens[ids] + places[:length] + kinds[0]).reshape(rows * length, -1), "embeddings")
    for layer in (f"encoder.layer.{n}" for n in range(checkpoint.layers)):
        query, key, value = (
            anp.swapaxes(
                anp.reshape(linear(hidden, f"{layer}.{name}"), (rows, length, checkpoint.heads, -1)), 1, 2
            )
            for name in _PROJECTIONS
        )
        scores = query @ anp.swapaxes(key, 2, 3) * query.shape[-1] ** -0.5
        attention = anp.exp(scores - autograd.tracer.getval(scores).max(-1, keepdims=True))
        mixed = anp.swapaxes(attention / anp.sum(attention, -1, keepdims=True) @ value, 1, 2)
        update = linear(anp.reshape(mixed, hidden.shape), f"{layer}.attention.output.dense")
        hidden = norm(hidden + update, f"{layer}.attention.output")
        update = linear(_gelu(linear(hidden, f"{layer}.intermediate.dense")), f"{layer}.output.dense")
        hidden = norm(hidden + update, f"{layer}.output")
    return anp.sum(anp.reshape(hidden, (rows, length, -1)), 1)
