"""The int8 graph against the plain arithmetic of a small random checkpoint."""

import json

import numpy as np
import onnxruntime
import pytest
from scipy.special import erf, softmax

from adjudge.runtime.encoder.graph import build

WIDTH, HEADS, LAYER = 16, 2, "encoder.layer.0"
TABLES = [f"embeddings.{kind}_embeddings" for kind in ("word", "position", "token_type")]
PROJECTIONS = [f"{LAYER}.attention.self.{part}" for part in ("query", "key", "value")]
DENSE = [f"{LAYER}.{part}.dense" for part in ("attention.output", "intermediate", "output")]
NORMS = [f"{part}.LayerNorm" for part in ("embeddings", f"{LAYER}.attention.output", f"{LAYER}.output")]


def random_weights():
    normal = np.random.default_rng(0).normal
    weights = {f"{name}.weight": normal(0, 0.3, (WIDTH, WIDTH)) for name in [*TABLES, *PROJECTIONS, *DENSE]}
    weights |= {f"{name}.weight": normal(1, 0.1, WIDTH) for name in NORMS}
    return weights | {f"{name}.bias": normal(0, 0.1, WIDTH) for name in [*PROJECTIONS, *DENSE, *NORMS]}


def write_safetensors(path, weights):
    header, body = {}, b""
    for name, tensor in weights.items():
        start, body = len(body), body + tensor.astype("<f4").tobytes()
        header[name] = {"dtype": "F32", "shape": tensor.shape, "data_offsets": [start, len(body)]}
    described = json.dumps(header).encode()
    path.write_bytes(len(described).to_bytes(8, "little") + described + body)


def plainly(weights, ids, first_position):
    def linear(name, x):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(name, x):
        standard = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)
        return standard * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    words, positions, types = (weights[f"{name}.weight"] for name in TABLES)
    hidden = norm(NORMS[0], words[ids] + positions[first_position:][: len(ids)] + types[0])
    query, key, value = (np.array(np.hsplit(linear(name, hidden), HEADS)) for name in PROJECTIONS)
    attended = np.hstack(softmax(query @ key.mT / (WIDTH / HEADS) ** 0.5, axis=-1) @ value)
    hidden = norm(NORMS[1], hidden + linear(DENSE[0], attended))
    inner = linear(DENSE[1], hidden)
    return norm(NORMS[2], hidden + linear(DENSE[2], inner * (1 + erf(inner / 2**0.5)) / 2))


@pytest.mark.parametrize(("kind", "first_position"), [("bert", 0), ("roberta", 2)])
def test_the_graph_gives_the_checkpoints_vectors(kind, first_position, tmp_path):
    weights, ids = random_weights(), [0, 9, 4, 15, 2]
    write_safetensors(tmp_path / "model.safetensors", {f"{kind}.{name}": w for name, w in weights.items()})
    config = {"model_type": kind, "hidden_size": WIDTH, "num_hidden_layers": 1, "num_attention_heads": HEADS}
    build(tmp_path, config, 8, tmp_path / "model.onnx", {})
    [[found]] = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(None, {"input_ids": [ids]})
    assert found == pytest.approx(plainly(weights, ids, first_position), abs=0.1)
