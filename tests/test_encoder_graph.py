"""The int8 graph against the plain arithmetic of a small random checkpoint."""

import numpy as np
import onnxruntime
import pytest
from checkpoints import DENSE, HEADS, NORMS, PROJECTIONS, TABLES, WIDTH, random_weights, safetensors
from scipy.special import erf, softmax

from adjudge.runtime.encoder.graph import build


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


@pytest.mark.parametrize("norm_names", [("weight", "bias"), ("gamma", "beta")])
@pytest.mark.parametrize(("kind", "first_position"), [("bert", 0), ("roberta", 2)])
def test_the_graph_gives_the_checkpoints_vectors(kind, first_position, norm_names, tmp_path):
    weights, ids = random_weights(), [0, 9, 4, 15, 2]
    stored = {f"{kind}.{name}": tensor for name, tensor in weights.items()}
    for norm in NORMS:
        for usual, name in zip(("weight", "bias"), norm_names, strict=True):
            stored[f"{kind}.{norm}.{name}"] = stored.pop(f"{kind}.{norm}.{usual}")
    (tmp_path / "model.safetensors").write_bytes(safetensors(stored))
    config = {"model_type": kind, "hidden_size": WIDTH, "num_hidden_layers": 1, "num_attention_heads": HEADS}
    build(tmp_path, config, 8, tmp_path / "model.onnx", {})
    [found], _ = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(None, {"input_ids": [ids]})
    assert found == pytest.approx(plainly(weights, ids, first_position), abs=0.1)
