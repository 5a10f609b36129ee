"""Build an int8 ONNX graph from a BERT, RoBERTa or MPNet checkpoint, without torch."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from adjudge.runtime.encoder.reading import INNER
from adjudge.runtime.encoder.tuning import Matrices
from adjudge.runtime.tensors import floats, read_tensors

_FUSED = "com.microsoft"
_BERT_NAMES = ("self.query", "self.key", "self.value", "output.dense", "output.LayerNorm")
_LAYER_NAMES = {
    "bert": _BERT_NAMES,
    "roberta": _BERT_NAMES,
    "mpnet": ("attn.q", "attn.k", "attn.v", "attn.o", "LayerNorm"),
}


def can_build(config: dict[str, Any]) -> bool:
    plain = (
        config.get("hidden_act") == "gelu" and config.get("position_embedding_type", "absolute") == "absolute"
    )
    return config.get("model_type") in _LAYER_NAMES and plain


def plain_name(name: str, kind: str) -> str:
    """Checkpoints that came from TensorFlow call a norm's weight and bias `gamma` and `beta`."""
    name = name.removeprefix(f"{kind}.")
    return name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")


def build(
    checkpoint: Path,
    config: dict[str, Any],
    window: int,
    target: Path,
    changes: Matrices,
    *,
    as_first: bool = False,
) -> None:
    """The graph takes `input_ids` with no padding, and gives a vector for each token."""
    kind = config["model_type"]
    weights = {plain_name(name, kind): tensor for name, tensor in read_tensors(checkpoint)}
    for layer in {name.rpartition(".")[0] for name in changes}:
        change = changes[f"{layer}.up"] @ changes[f"{layer}.down"]
        weights[f"{layer}.weight"] = floats(weights[f"{layer}.weight"]) + change
    graph = _Graph(weights, config.get("layer_norm_eps", 1e-12), as_first)
    length = graph.node("Shape", ["input_ids"], start=1, end=2)
    hidden = graph.embed(length, window, first_position=0 if kind == "bert" else 2)
    bias = ["", "", graph.relative_bias(length, window)] if kind == "mpnet" else []
    *projections, output, norm = _LAYER_NAMES[kind]
    depth, inner_outputs = config["num_hidden_layers"], []
    for number in range(depth):
        layer = f"encoder.layer.{number}"
        parts = [graph.linear(hidden, f"{layer}.attention.{name}") for name in projections]
        attended = graph.node(
            "MultiHeadAttention", [*parts, *bias], _FUSED, num_heads=config["num_attention_heads"]
        )
        hidden = graph.add_norm(
            graph.linear(attended, f"{layer}.attention.{output}"), hidden, f"{layer}.attention.{norm}"
        )
        inner = graph.node("Gelu", [graph.linear(hidden, f"{layer}.intermediate.dense")], _FUSED)
        hidden = graph.add_norm(
            graph.linear(inner, f"{layer}.output.dense"), hidden, f"{layer}.output.LayerNorm"
        )
        if number + 1 == depth - depth // 4 and not as_first:
            graph.nodes.append(helper.make_node("Identity", [hidden], inner_outputs := [INNER]))
    ids = helper.make_tensor_value_info("input_ids", onnx.TensorProto.INT64, ["rows", "tokens"])
    shape = ["rows", "tokens", config["hidden_size"]]
    vectors = [
        helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
        for name in (hidden, *inner_outputs)
    ]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", [ids], vectors, graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)],
        ir_version=8,
    )
    target.write_bytes(model.SerializeToString())


class _Graph:
    def __init__(self, weights: dict[str, NDArray[Any]], epsilon: float, as_first: bool) -> None:
        self._weights, self._epsilon, self._as_first = weights, epsilon, as_first
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def weight(self, name: str) -> NDArray[np.float32]:
        return floats(self._weights[name])

    def constant(self, array: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(array), f"c{len(self.constants)}"))
        return str(self.constants[-1].name)

    def node(self, operator: str, inputs: list[str], domain: str = "", **attributes: Any) -> str:
        output = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], domain=domain, **attributes))
        return output

    def _first(self, tensor: str, length: str, axis: int) -> str:
        return self.node(
            "Slice", [tensor, self.constant(np.array([0])), length, self.constant(np.array([axis]))]
        )

    def _norm_weights(self, name: str) -> list[str]:
        return [self.constant(self.weight(f"{name}.{part}")) for part in ("weight", "bias")]

    def embed(self, length: str, window: int, first_position: int) -> str:
        table = self.constant(self.weight("embeddings.word_embeddings.weight").astype(np.float16))
        tokens = self.node("Cast", [self.node("Gather", [table, "input_ids"])], to=onnx.TensorProto.FLOAT)
        positions = self.weight("embeddings.position_embeddings.weight")[
            first_position : first_position + window
        ]
        if "embeddings.token_type_embeddings.weight" in self._weights:
            positions = positions + self.weight("embeddings.token_type_embeddings.weight")[0]
        summed = self.node("Add", [tokens, self._first(self.constant(positions), length, 0)])
        norm = self._norm_weights("embeddings.LayerNorm")
        return self.node("LayerNormalization", [summed, *norm], epsilon=self._epsilon)

    def relative_bias(self, length: str, window: int) -> str:
        """MPNet biases attention by distance: exactly when near, in logarithmic buckets up to 128."""
        offset = np.arange(window)[None, :] - np.arange(window)[:, None]
        distance = np.abs(offset)
        far = 8 + (np.log(np.maximum(distance, 8) / 8) / math.log(128 / 8) * 8 + 1e-6).astype(np.int64)
        buckets = self.constant(np.where(distance < 8, distance, np.minimum(far, 15)) + 16 * (offset > 0))
        square = self._first(self._first(buckets, length, 0), length, 1)
        table = self.constant(self.weight("encoder.relative_attention_bias.weight").T[None])
        return self.node("Gather", [table, square], axis=2)

    def linear(self, source: str, name: str) -> str:
        weight, bias = (self.weight(f"{name}.{part}") for part in ("weight", "bias"))
        # Seven bits: with eight, the sums overflow on processors without VNNI.
        scales = np.maximum(np.abs(weight).max(1), 1e-12) / 63
        packed = self.constant(np.rint(weight.T / scales).astype(np.int8))
        return self.node(
            "DynamicQuantizeMatMul", [source, packed, self.constant(scales), "", self.constant(bias)], _FUSED
        )

    def add_norm(self, update: str, hidden: str, name: str) -> str:
        norm = self._norm_weights(name)
        if self._as_first:  # Slower, and kept so that the first release's programs answer to the last digit.
            return self.node("SkipLayerNormalization", [update, hidden, *norm], _FUSED, epsilon=self._epsilon)
        return self.node(
            "LayerNormalization", [self.node("Add", [update, hidden]), *norm], epsilon=self._epsilon
        )
