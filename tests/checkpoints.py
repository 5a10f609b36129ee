"""Tiny random models, and a Hugging Face hub on loopback that serves them."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import numpy as np
from tokenizers import Tokenizer, models, pre_tokenizers, processors

WIDTH, HEADS, LAYER = 16, 2, "encoder.layer.0"
TABLES = [f"embeddings.{kind}_embeddings" for kind in ("word", "position", "token_type")]
PROJECTIONS = [f"{LAYER}.attention.self.{part}" for part in ("query", "key", "value")]
DENSE = [f"{LAYER}.{part}.dense" for part in ("attention.output", "intermediate", "output")]
NORMS = [f"{part}.LayerNorm" for part in ("embeddings", f"{LAYER}.attention.output", f"{LAYER}.output")]
WORDS = ["[UNK]", "[CLS]", "[SEP]", "query", ":", "my", "card", "refund", "is", "late", "classify"]


def random_weights(seed=0):
    normal = np.random.default_rng(seed).normal
    weights = {f"{name}.weight": normal(0, 0.3, (WIDTH, WIDTH)) for name in [*TABLES, *PROJECTIONS, *DENSE]}
    weights |= {f"{name}.weight": normal(1, 0.1, WIDTH) for name in NORMS}
    return weights | {f"{name}.bias": normal(0, 0.1, WIDTH) for name in [*PROJECTIONS, *DENSE, *NORMS]}


def safetensors(weights):
    header, body = {}, b""
    for name, tensor in weights.items():
        start, body = len(body), body + tensor.astype("<f4").tobytes()
        header[name] = {"dtype": "F32", "shape": tensor.shape, "data_offsets": [start, len(body)]}
    described = json.dumps(header).encode()
    return len(described).to_bytes(8, "little") + described + body


def encoder_files(seed=0, pooling=None):
    """A BERT with a window of 14 tokens."""
    tokenizer = Tokenizer(models.WordLevel({word: index for index, word in enumerate(WORDS)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    config = {"model_type": "bert", "hidden_act": "gelu", "hidden_size": WIDTH, "num_hidden_layers": 1}
    return {
        "config.json": config | {"num_attention_heads": HEADS, "max_position_embeddings": WIDTH},
        "tokenizer.json": tokenizer.to_str(),
        "model.safetensors": safetensors(random_weights(seed)),
        "1_Pooling/config.json": pooling or {"pooling_mode_mean_tokens": True},
    }


def as_bytes(content):
    text = json.dumps(content) if isinstance(content, dict) else content
    return text.encode() if isinstance(text, str) else text


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(as_bytes(content))
    return folder


class Hub(ThreadingHTTPServer):
    """Every repository's name leads to the same commits."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.commits, self.main, self.fetched, self.after_fetch = {}, None, set(), lambda name: None
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def push(self, files):
        self.main = hashlib.sha1(repr(files).encode()).hexdigest()
        self.commits[self.main] = {name: as_bytes(content) for name, content in files.items()}
        return self.main


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        listing = "/tree/" in path
        revision, _, name = path.partition("/tree/" if listing else "/resolve/")[2].partition("/")
        commit = hub.main if revision == "main" else revision
        files, status, headers, body = hub.commits.get(commit), 200, {}, b""
        if files is None or not (listing or name in files):
            status, headers = 404, {"X-Error-Code": "EntryNotFound" if files else "RevisionNotFound"}
        elif listing:
            body = json.dumps(
                [{"type": "file", "path": each, "size": 1, "oid": "0"} for each in files]
            ).encode()
        else:
            body = files[name]
            headers = {"X-Repo-Commit": commit, "ETag": f'"{hashlib.sha1(body).hexdigest()}"'}
            if self.command == "GET":
                hub.fetched.add(name)
                hub.after_fetch(name)
        self.send_response(status)
        for key, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(key, value)
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, *_):
        pass
