"""Turn a Llama-layout safetensors checkpoint into a quantised GGUF file, without torch."""

from __future__ import annotations

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import gguf
import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from adjudge.runtime.cores import cpu_threads
from adjudge.runtime.errors import ModelError
from adjudge.runtime.local.llama import library
from adjudge.runtime.tensors import floats, read_tensors

Quant = gguf.GGMLQuantizationType
_SMALL_MODEL_WIDTH = 1024  # Narrower models lose too much at 4 bits, and are fast enough at 8.
_ROWS_AT_ONCE = 1024
TEMPLATE_FILE = "chat_template.jinja"


# SmolLM3's own template spends 40 tokens on dates, and would change with each day.
_WITHOUT_THINKING = (
    "<|im_start|>system\nReasoning Mode: /no_think\n\n"
    "{% for m in messages if m.role == 'system' %}{{ m.content }}{% endfor %}<|im_end|>\n"
    "{% for m in messages if m.role != 'system' %}<|im_start|>{{ m.role }}\n"
    "{% if m.role == 'assistant' %}<think>\n\n</think>\n{% endif %}{{ m.content }}<|im_end|>\n{% endfor %}"
    "<|im_start|>assistant\n<think>\n\n</think>\n{{ '' }}"
)


class _Family(NamedTuple):
    steps: list[str]
    """Of its pre-tokenizer, which llama.cpp knows by the next name."""
    pre_tokenizer: str
    template: str | None = None


_FAMILIES = {
    "llama": _Family(["Digits", "ByteLevel"], "smollm"),
    "smollm3": _Family(["Split", "ByteLevel"], "llama-bpe", _WITHOUT_THINKING),
}


def check_convertible(repo: str, config: dict[str, Any], tokenizer: dict[str, Any]) -> None:
    steps = [step["type"] for step in (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", [])]
    family = _FAMILIES.get(config.get("model_type", ""))
    rope = _rope(config)
    is_plain = rope.pop("rope_type", "default") == "default" and rope.pop("partial_rotary_factor", 1) == 1
    if family is None or not is_plain or set(rope) != {"rope_theta"} or steps != family.steps:
        raise ModelError(
            f"{repo} has no GGUF file, and only checkpoints laid out like SmolLM2 or SmolLM3 are converted. "
            "Name a repository or a file that holds this model as GGUF."
        )


def _rope(config: dict[str, Any]) -> dict[str, Any]:
    """transformers 5 keeps the base and the scaling together, in `rope_parameters`."""
    given = {**(config.get("rope_parameters") or {}), **(config.get("rope_scaling") or {})}
    return {"rope_theta": config.get("rope_theta") or 10000, **given}


def convert(checkpoint: Path, target: Path) -> None:
    config = json.loads((checkpoint / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, config["model_type"])
    _describe_model(writer, config)
    _describe_tokenizer(writer, checkpoint, config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    # One tensor is mapped at a time, or the whole checkpoint would stay in memory.
    for source, weights in tqdm(
        read_tensors(checkpoint), "Converting", unit=" tensors", leave=False, disable=None
    ):
        name = names.get_name(source, try_suffixes=(".weight", ".bias"))
        if name is None:
            raise ModelError(f"{checkpoint}: cannot convert the tensor {source}")
        if weights.ndim == 1:
            writer.add_tensor(name, floats(weights))
            continue
        if ".attn_q." in name:
            weights = _interleave(weights, config["num_attention_heads"])
        elif ".attn_k." in name:
            weights = _interleave(weights, config["num_key_value_heads"])
        quant = _quant_for(name, weights.shape[1], config["hidden_size"])
        writer.add_tensor(name, _quantize(weights, quant), raw_dtype=quant)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _quant_for(name: str, columns: int, width: int) -> Quant:
    if width < _SMALL_MODEL_WIDTH or columns % 256:
        return Quant.Q8_0
    return Quant.Q4_K if name.startswith("blk.") and ".attn_v." not in name else Quant.Q6_K


def _describe_model(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(_rope(config)["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(config["vocab_size"])


def _describe_tokenizer(writer: gguf.GGUFWriter, checkpoint: Path, config: dict[str, Any]) -> None:
    tokenizer = json.loads((checkpoint / "tokenizer.json").read_bytes())
    tokens = [f"[PAD{index}]" for index in range(config["vocab_size"])]
    kinds = [gguf.TokenType.UNUSED] * len(tokens)
    for text, index in tokenizer["model"]["vocab"].items():
        tokens[index], kinds[index] = text, gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        # As control tokens, only the template can write them: `<think>` in a user's text stays text.
        tokens[added["id"]], kinds[added["id"]] = added["content"], gguf.TokenType.CONTROL
    family = _FAMILIES[config["model_type"]]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(family.pre_tokenizer)
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    if template := family.template or _own_template(checkpoint):
        writer.add_chat_template(template)


def _own_template(checkpoint: Path) -> Any:
    if (checkpoint / TEMPLATE_FILE).exists():
        return (checkpoint / TEMPLATE_FILE).read_text(encoding="utf-8")
    return json.loads((checkpoint / "tokenizer_config.json").read_bytes()).get("chat_template")


def _interleave(weights: NDArray[Any], heads: int) -> NDArray[Any]:
    """llama.cpp rotates neighbouring rows, where Hugging Face rotates the two halves of a head."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def _quantize(weights: NDArray[Any], quant: Quant) -> NDArray[np.uint8]:
    rows, columns = weights.shape
    block, block_bytes = gguf.GGML_QUANT_SIZES[quant]
    packed = np.empty((rows, columns // block * block_bytes), np.uint8)
    quantize_rows = library().ggml_quantize_chunk

    def pack(start: int) -> None:
        chunk = floats(weights[start : start + _ROWS_AT_ONCE])
        quantize_rows(quant, chunk.ctypes.data, packed[start:].ctypes.data, 0, len(chunk), columns, None)

    with ThreadPoolExecutor(cpu_threads()) as pool:
        list(pool.map(pack, range(0, rows, _ROWS_AT_ONCE)))
    return packed
