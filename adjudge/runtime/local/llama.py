"""The few llama.cpp C functions that we call, bound from the `xllamacpp` wheel.

The wheel's Python API is a server: it opens a port and hides the logits. The C API does neither.
"""

from __future__ import annotations

import ctypes as c
import functools
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from adjudge.runtime.cores import cpu_threads
from adjudge.runtime.errors import ModelError

_POINTER, _INT = c.c_void_p, c.c_int32
_CONTROL_TOKEN = 1 << 3
_LOAD_WITHOUT_MMAP = 0
_WINDOW_STEP = 1024
_LONE_BYTE = b"\x02"  # It merges with nothing that follows it.
BATCH_TOKENS = 64  # A batch cannot be interrupted, so this sets how soon late work stops.


class _ModelParams(c.Structure):
    _fields_ = (
        ("devices", _POINTER),
        ("buffer_overrides", _POINTER),
        ("n_gpu_layers", _INT),
        ("split_mode", _INT),
        ("load_mode", _INT),
        ("opaque", c.c_uint64 * 32),
    )


class _ContextParams(c.Structure):
    _fields_ = (
        ("n_ctx", c.c_uint32),
        ("n_batch", c.c_uint32),
        ("n_ubatch", c.c_uint32),
        ("n_seq_max", c.c_uint32),
        ("opaque", c.c_uint64 * 32),
    )


class _Batch(c.Structure):
    _fields_ = (
        ("n_tokens", _INT),
        *((name, _POINTER) for name in ("token", "embd", "pos", "n_seq_id", "seq_id", "logits")),
    )


_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "llama_log_set": (None, _POINTER, _POINTER),
    "llama_backend_init": (None,),
    "llama_model_default_params": (_ModelParams,),
    "llama_context_default_params": (_ContextParams,),
    "llama_model_load_from_file": (_POINTER, c.c_char_p, _ModelParams),
    "llama_init_from_model": (_POINTER, _POINTER, _ContextParams),
    "llama_free": (None, _POINTER),
    "llama_set_n_threads": (None, _POINTER, _INT, _INT),
    "llama_model_get_vocab": (_POINTER, _POINTER),
    "llama_model_n_ctx_train": (_INT, _POINTER),
    "llama_model_chat_template": (c.c_char_p, _POINTER, c.c_char_p),
    "llama_vocab_n_tokens": (_INT, _POINTER),
    "llama_vocab_bos": (_INT, _POINTER),
    "llama_vocab_eos": (_INT, _POINTER),
    "llama_vocab_is_eog": (c.c_bool, _POINTER, _INT),
    "llama_vocab_get_attr": (_INT, _POINTER, _INT),
    "llama_token_to_piece": (_INT, _POINTER, _INT, c.c_char_p, _INT, _INT, c.c_bool),
    "llama_tokenize": (_INT, _POINTER, c.c_char_p, _INT, _POINTER, _INT, c.c_bool, c.c_bool),
    "llama_batch_get_one": (_Batch, _POINTER, _INT),
    "llama_decode": (_INT, _POINTER, _Batch),
    "llama_get_logits_ith": (c.POINTER(c.c_float), _POINTER, _INT),
    "llama_get_memory": (_POINTER, _POINTER),
    "llama_memory_seq_rm": (c.c_bool, _POINTER, _INT, _INT, _INT),
    "llama_state_seq_get_size": (c.c_size_t, _POINTER, _INT),
    "llama_state_seq_get_data": (c.c_size_t, _POINTER, _POINTER, c.c_size_t, _INT),
    "llama_state_seq_set_data": (c.c_size_t, _POINTER, _POINTER, c.c_size_t, _INT),
    "ggml_quantize_chunk": (c.c_size_t, _INT, _POINTER, _POINTER, c.c_int64, c.c_int64, c.c_int64, _POINTER),
}

_last_errors: list[bytes] = []


@c.CFUNCTYPE(None, c.c_int, c.c_char_p, _POINTER)  # type: ignore[untyped-decorator]
def _keep_errors(level: int, text: bytes, _: object) -> None:
    """Keep llama.cpp's log off the terminal, but remember why a load failed."""
    if level == 4:
        _last_errors[:] = [*_last_errors[-2:], text]


@functools.cache
def library() -> c.CDLL:
    from xllamacpp import xllamacpp as extension

    loaded = c.CDLL(extension.__file__)
    try:
        for name, (result, *arguments) in _FUNCTIONS.items():
            function = getattr(loaded, name)
            function.restype, function.argtypes = result, arguments
    except AttributeError as error:
        raise ModelError(
            f"this build of xllamacpp does not export llama.cpp's C API ({error}). "
            "Run llama-server or Ollama instead, and name it with --lm and --api-base."
        ) from error
    loaded.llama_log_set(c.cast(_keep_errors, _POINTER), None)
    loaded.llama_backend_init()
    return loaded


def _failure(what: str) -> ModelError:
    return ModelError(f"{what}: {b' '.join(_last_errors).decode(errors='replace').strip()}")


class Llama:
    """One model with one sequence in memory. Not thread-safe."""

    def __init__(self, path: Path, most_tokens: int) -> None:
        self._c = lib = library()
        _last_errors.clear()
        model_params = lib.llama_model_default_params()
        # Weights are repacked for the CPU, so mapping the file would keep a second copy resident.
        model_params.load_mode = _LOAD_WITHOUT_MMAP
        if layers := os.environ.get("ADJUDGE_GPU_LAYERS"):  # Unset, a build with a GPU puts all layers on it.
            if not layers.isdecimal():
                raise ModelError(f"ADJUDGE_GPU_LAYERS must be a whole number, not {layers!r}")
            model_params.n_gpu_layers = min(int(layers), 9999)
        model = lib.llama_model_load_from_file(os.fsencode(path), model_params)
        if not model:
            raise _failure(f"{path} is not a GGUF model that llama.cpp can load")
        self.most_tokens: int = min(most_tokens, lib.llama_model_n_ctx_train(model))
        self._model, self._context, self.window = model, None, 0
        self.make_room(1)
        self._vocab = lib.llama_model_get_vocab(model)
        self.chat_template: str = (lib.llama_model_chat_template(model, None) or b"").decode()
        self.bos: int = lib.llama_vocab_bos(self._vocab)
        self.eos: int = lib.llama_vocab_eos(self._vocab)
        tokens = range(lib.llama_vocab_n_tokens(self._vocab))
        self.pieces = [self._piece(token) for token in tokens]
        self.end_tokens = [token for token in tokens if lib.llama_vocab_is_eog(self._vocab, token)]
        self.control_tokens = [t for t in tokens if lib.llama_vocab_get_attr(self._vocab, t) & _CONTROL_TOKEN]
        self.adds_space = b"".join(self.pieces[token] for token in self._tokenize(b"a", False)) == b" a"
        """SentencePiece models put a space at the start of a text, and after each control token."""
        self._lead_tokens = len(self._tokenize(_LONE_BYTE, False)) if self.adds_space else 0

    def make_room(self, tokens: int) -> None:
        """Widen the window to hold this many, and keep what was read. Its memory is taken at once."""
        if tokens <= self.window:
            return
        window = min(-(-tokens // _WINDOW_STEP) * _WINDOW_STEP, self.most_tokens)
        params = self._c.llama_context_default_params()
        params.n_ctx, params.n_batch, params.n_ubatch = window, BATCH_TOKENS, BATCH_TOKENS
        if not (wider := self._c.llama_init_from_model(self._model, params)):
            raise _failure(f"llama.cpp could not make a window of {window:,} tokens")
        self._c.llama_set_n_threads(wider, cpu_threads(), cpu_threads())
        state = self.save_state() if self._context else None
        self._c.llama_free(self._context)
        self._context, self.window = wider, window
        if state is not None and not self.restore_state(state):
            raise _failure("llama.cpp could not widen its window")

    def _piece(self, token: int) -> bytes:
        buffer = c.create_string_buffer(1024)
        size = self._c.llama_token_to_piece(self._vocab, token, buffer, len(buffer), 0, True)
        return buffer.raw[:size]

    def tokenize(self, text: bytes, *, special: bool = False, starts_text: bool = False) -> list[int]:
        """Unless they start a text, the tokens spell just these bytes, with no space before them."""
        if starts_text or not self.adds_space:
            return self._tokenize(text, special)
        return self._tokenize(_LONE_BYTE + text, special)[self._lead_tokens :]

    def _tokenize(self, text: bytes, special: bool) -> list[int]:
        tokens = (_INT * (3 * len(text) + 8))()  # SentencePiece's mark for a space is three bytes.
        count = self._c.llama_tokenize(self._vocab, text, len(text), tokens, len(tokens), False, special)
        return list(tokens[:count])

    def feed(self, tokens: list[int]) -> None:
        array = (_INT * len(tokens))(*tokens)
        if self._c.llama_decode(self._context, self._c.llama_batch_get_one(array, len(tokens))):
            raise _failure("llama.cpp could not read the prompt")

    def logits(self) -> NDArray[np.float32]:
        row = self._c.llama_get_logits_ith(self._context, -1)
        return np.array(np.ctypeslib.as_array(row, (len(self.pieces),)), dtype=np.float32)

    def keep_first(self, count: int) -> bool:
        """Forget later tokens. Recurrent models refuse, unless everything is forgotten."""
        return bool(self._c.llama_memory_seq_rm(self._c.llama_get_memory(self._context), 0, count, -1))

    def state_size(self) -> int:
        return int(self._c.llama_state_seq_get_size(self._context, 0))

    def save_state(self) -> NDArray[np.uint8]:
        state = np.empty(self.state_size(), np.uint8)
        self._c.llama_state_seq_get_data(self._context, state.ctypes.data, state.size, 0)
        return state

    def restore_state(self, state: NDArray[np.uint8]) -> bool:
        return bool(self._c.llama_state_seq_set_data(self._context, state.ctypes.data, state.size, 0))
