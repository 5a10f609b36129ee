"""GGUF files and checkpoints of other makes, as tiny random models in the real engine."""

from typing import Literal

import gguf
import numpy as np
import pytest
from checkpoints import safetensors, write_files
from pydantic import BaseModel

import adjudge
from adjudge.runtime.errors import ModelError
from adjudge.runtime.local.convert import check_convertible, convert
from adjudge.runtime.local.engine import LocalEngine

WIDTH = 32
WORDS = ["▁", "▁▁", "hi", "▁hi", "h", "i", "a", "▁a", "{", "▁{", '"', '▁"']
TEMPLATE = "{% for m in messages %}<s>[ {{ m.content }}]</s>{{ m.content }}{% endfor %}"
CONFIG = {
    "model_type": "llama", "num_hidden_layers": 1, "max_position_embeddings": 64, "hidden_size": WIDTH,
    "intermediate_size": WIDTH, "num_attention_heads": 1, "num_key_value_heads": 1, "rms_norm_eps": 1e-5,
    "vocab_size": 2, "bos_token_id": 0, "eos_token_id": 1,
}  # fmt: skip
TOKENIZER = {
    "pre_tokenizer": {"pretokenizers": [{"type": "Digits"}, {"type": "ByteLevel"}]},
    "model": {"vocab": {"a": 0, "aa": 1}, "merges": ["a a"]},
    "added_tokens": [],
}


def sentencepiece_model(path, template=TEMPLATE, **splitting):
    writer, kind = gguf.GGUFWriter(path, "llama", **splitting), gguf.TokenType
    tokens = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256)), *WORDS]
    writer.add_block_count(1)
    writer.add_context_length(4096)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(WIDTH)
    writer.add_head_count(1)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model("llama")
    writer.add_token_list(tokens)
    writer.add_token_scores([float(len(token)) for token in tokens])
    writer.add_token_types(
        [kind.UNKNOWN, *[kind.CONTROL] * 2, *[kind.BYTE] * 256, *[kind.NORMAL] * len(WORDS)]
    )
    writer.add_chat_template(template)
    shapes = {"token_embd": (len(tokens), WIDTH), "output_norm": WIDTH}
    shapes |= {f"blk.0.{name}_norm": WIDTH for name in ("attn", "ffn")}
    square = ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down")
    for name, shape in (shapes | {f"blk.0.{name}": (WIDTH, WIDTH) for name in square}).items():
        writer.add_tensor(f"{name}.weight", np.random.default_rng(0).normal(0, 0.1, shape).astype(np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


class Order(BaseModel):
    size: Literal["small", "very large"]
    paid: bool


def fills(path):
    result = adjudge.Fill(Order, lm=f"local:{path}")(context="hi")
    assert (result.source, result.lm_calls, result.error) == ("model", 1, None)
    return isinstance(result.value, Order)


def test_a_tokenizer_that_adds_a_space_can_fill_and_choose(tmp_path):
    path = sentencepiece_model(tmp_path / "m.gguf")
    assert fills(path)
    assert adjudge.Choose(["a", "b"], lm=f"local:{path}")(context="hi").source == "model"


@pytest.mark.parametrize("text", ["hi", " hi  a", "", "é\nhi"])
def test_a_prompt_has_the_tokens_that_llama_cpp_gives_its_whole_text(tmp_path, text):
    responder = LocalEngine(str(sentencepiece_model(tmp_path / "m.gguf"))).load()
    llama = responder._llama
    assert b"".join(llama.pieces[token] for token in llama.tokenize(text.encode())) == text.encode()
    whole = llama._tokenize(f"<s>[ {text}]</s>{text}".encode(), special=True)
    assert responder._layout.tokens([("user", text)]) == whole


def test_a_generation_block_is_written_as_it_is(tmp_path):
    template = "{% for m in messages %}{% generation %}[{{ m.content }}]{%- endgeneration %}{% endfor %}"
    responder = LocalEngine(str(sentencepiece_model(tmp_path / "m.gguf", template))).load()
    tokens = responder._layout.tokens([("user", "hi"), ("assistant", "a")])
    assert b"".join(responder._llama.pieces[token] for token in tokens) == b" [hi][a]"


def test_a_template_that_cannot_be_read_is_named(tmp_path):
    path = sentencepiece_model(tmp_path / "m.gguf", "{% ponder %}")
    assert "chat template cannot be read" in adjudge.Choose(["a", "b"], lm=f"local:{path}")(context="x").error


def test_any_part_of_a_split_model_opens_it_and_a_missing_one_is_named(tmp_path):
    sentencepiece_model(tmp_path / "m.gguf", split_max_tensors=4)
    first, second, third = sorted(tmp_path.glob("m-*.gguf"))
    assert fills(first) and fills(second)
    second.unlink()
    with pytest.raises(ModelError, match=f"{second.name} is not beside it"):
        LocalEngine(str(third)).load()


@pytest.mark.parametrize(
    ("rope", "template_file", "base", "template"),
    [
        ({}, {}, 10000, "old"),
        ({"rope_theta": 5e4, "rope_scaling": None}, {}, 5e4, "old"),
        (
            {"rope_parameters": {"rope_type": "default", "rope_theta": 1e5}},
            {"chat_template.jinja": "né"},
            1e5,
            "né",
        ),
    ],
)
def test_a_checkpoint_of_either_transformers_is_converted(
    tmp_path, capfd, rope, template_file, base, template
):
    files = {"config.json": CONFIG | rope, "tokenizer.json": TOKENIZER, **template_file}
    files["tokenizer_config.json"] = {"chat_template": "old"}
    files["model.safetensors"] = safetensors({"model.embed_tokens.weight": np.ones((2, WIDTH))})
    check_convertible("a/b", CONFIG | rope, TOKENIZER)
    convert(write_files(tmp_path, files), tmp_path / "m.gguf")
    fields = gguf.GGUFReader(tmp_path / "m.gguf").fields
    assert fields["llama.rope.freq_base"].contents() == base
    assert fields["tokenizer.chat_template"].contents() == template
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("key", ["rope_scaling", "rope_parameters"])
@pytest.mark.parametrize(
    "rope",
    [{"rope_type": "yarn", "factor": 2}, {"type": "linear", "factor": 2}, {"partial_rotary_factor": 0.5}],
)
def test_scaled_positions_are_refused(key, rope):
    with pytest.raises(ModelError, match="a/b has no GGUF file"):
        check_convertible("a/b", CONFIG | {key: rope}, TOKENIZER)
