"""A model provider on loopback. It speaks five wire formats, and refuses what their docs say they refuse."""

import contextlib
import json
import re
import socket
import threading
import time
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import jsonschema

KEY = "plainsecret-0123456789"
OLLAMA_MODEL = "smollm2"
SHAPE = {
    "type",
    "properties",
    "required",
    "additionalProperties",
    "items",
    "anyOf",
    "enum",
    "description",
    "title",
    "$ref",
    "$defs",
}
BOUNDS = {"minimum", "maximum", "minItems", "maxItems"}
ALLOWED = {
    "openai": SHAPE
    | BOUNDS
    | {"const", "format", "pattern", "multipleOf", "exclusiveMinimum", "exclusiveMaximum"},
    "anthropic": SHAPE | {"const", "format", "pattern", "default", "allOf"},
    "gemini": SHAPE | BOUNDS | {"format", "prefixItems", "oneOf"},
}


@dataclass
class Fault:
    content: object = ""
    status: int = 200
    finish: str = "stop"
    """stop, length or refusal."""
    headers: dict = field(default_factory=dict)
    manner: str = ""
    """drop, hang or drip."""
    error: dict = field(default_factory=dict)
    """More members of the error, such as its `code`."""
    usage: dict = field(default_factory=dict)


def nodes(schema):
    yield schema
    inner = [
        *schema.get("properties", {}).values(),
        *schema.get("$defs", {}).values(),
        *schema.get("anyOf", ()),
    ]
    for each in [
        *inner,
        *schema.get("prefixItems", ()),
        schema.get("items"),
        schema.get("additionalProperties"),
    ]:
        if isinstance(each, dict):
            yield from nodes(each)


def too_large(schema):
    names = [
        str(name)
        for node in nodes(schema)
        for key in ("properties", "$defs", "enum")
        for name in node.get(key, ())
    ]
    enums = [node["enum"] for node in nodes(schema) if "enum" in node]
    if len("".join(names)) > 120_000 or sum(map(len, enums)) > 1000:
        return "it is too large"
    return "an enum is too long" if any(len(e) > 250 and len("".join(e)) > 15_000 for e in enums) else None


def objection(dialect, schema):
    for node in nodes(schema):
        if extra := node.keys() - ALLOWED[dialect]:
            return f"{min(extra)} is not permitted"
        if "$ref" in node and len(node) > 1:
            return "$ref cannot have siblings"
        if dialect != "gemini" and not {"type", "anyOf", "$ref"} & node.keys():
            return "a schema must have a type"
        if (
            dialect != "gemini"
            and node.get("type") == "object"
            and node.get("additionalProperties") is not False
        ):
            return "additionalProperties must be false"
        if dialect == "openai" and set(node.get("required", ())) != set(node.get("properties", ())):
            return "every property must be required"
    if dialect == "openai" and (problem := too_large(schema)):
        return problem
    loops = any(f'"#/$defs/{name}"' in json.dumps(each) for name, each in schema.get("$defs", {}).items())
    optional = sum(len(n.get("properties", ())) - len(n.get("required", ())) for n in nodes(schema))
    if dialect != "openai" and loops:
        return "recursion is not supported"
    return "too many optional parameters" if dialect == "anthropic" and optional > 24 else None


def sent_schema(path, body):
    """The dialect whose rules apply, if any, and the schema."""
    if path.endswith("/responses"):
        wanted = body.get("text", {}).get("format", {})
        return wanted.get("strict") and "openai", wanted.get("schema")
    if path.endswith("/messages"):
        return "anthropic", body.get("output_config", {}).get("format", {}).get("schema")
    if path.endswith(":generateContent"):
        config = body.get("generationConfig", {})
        return "gemini", config.get("responseJsonSchema") or config.get("responseSchema")
    wanted = body.get("response_format", {}).get("json_schema", {})
    return wanted.get("strict") and "openai", wanted.get("schema")


def envelope(path, body, fault):
    text = fault.content if isinstance(fault.content, str | None) else json.dumps(fault.content)
    refused, cut, model = fault.finish == "refusal", fault.finish == "length", body.get("model", "m")
    if path.endswith("/responses"):
        part = {"type": "refusal", "refusal": "No."} if refused else {"type": "output_text", "text": text}
        return {
            "id": "r",
            "model": model,
            "status": "incomplete" if cut else "completed",
            "incomplete_details": {"reason": "max_output_tokens"} if cut else None,
            "output": [{"type": "message", "role": "assistant", "content": [part]}],
            "usage": {"input_tokens": 100, "output_tokens": 10},
        }
    if path.endswith("/messages"):
        return {
            "id": "r",
            "type": "message",
            "role": "assistant",
            "model": model,
            "content": [{"type": "text", "text": text}],
            "stop_reason": {"stop": "end_turn", "length": "max_tokens", "refusal": "refusal"}[fault.finish],
            "usage": {
                "input_tokens": 100,
                "output_tokens": 10,
                "cache_read_input_tokens": 0,
                "cache_creation_input_tokens": 0,
            },
        }
    if path.endswith(":generateContent"):
        finish = {"stop": "STOP", "length": "MAX_TOKENS", "refusal": "SAFETY"}[fault.finish]
        return {
            "candidates": [{"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": finish}],
            "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110},
        }
    if path.endswith("/systemone"):
        answers = {name: judged(asked, fault.content[name]) for name, asked in body["questions"].items()}
        return {"model": model, "answers": answers, "usage": {"input_tokens": 100, "output_tokens": 10}}
    message = {
        "role": "assistant",
        "content": None if refused else text,
        "refusal": "No." if refused else None,
    }
    if body.get("tools") and isinstance(fault.content, dict):
        call = {"name": body["tools"][0]["function"]["name"], "arguments": text}
        message = {"role": "assistant", "tool_calls": [{"id": "c", "type": "function", "function": call}]}
    return {
        "id": "r",
        "object": "chat.completion",
        "created": 1,
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": "length" if cut else "stop"}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110, **fault.usage},
    }


def as_ollama(body, window):
    """It drops old turns, then cuts what is left to half of its window, and says nothing."""
    sizes = [len(json.dumps(turn["content"])) // 4 for turn in body["messages"]]
    while sum(sizes) > window and len(sizes) > 2:
        del sizes[1]
    read = sum(sizes) if sum(sizes) <= window else window // 2 + 2
    return {"prompt_tokens": read, "total_tokens": read + 10}


def error_body(path, fault):
    error = {"message": fault.content or f"Request with {KEY} failed"}
    if path.endswith("/messages"):
        kinds = {400: "invalid_request", 401: "authentication", 404: "not_found", 429: "rate_limit"}
        return {"type": "error", "error": {**error, "type": f"{kinds.get(fault.status, 'api')}_error"}}
    if path.endswith(":generateContent"):
        kinds = {400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}
        error.update(code=fault.status, status=kinds.get(fault.status, "INTERNAL"))
    return {"error": {**error, **fault.error}}


def judged(asked, answer):
    if asked["type"] == "noul":
        return {"type": "noul", "noul": 0.9 if answer else 0.1}
    chances = {key: 0.9 if key == answer else 0.1 / (len(asked["criteria"]) - 1) for key in asked["criteria"]}
    even = 1 / len(chances)
    return {
        "type": "choice",
        "choice": answer,
        "probabilities": chances,
        "confidence": (0.9 - even) / (1 - even),
    }


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            fault = server.script[min(len(server.requests), len(server.script) - 1)]
            server.requests.append((self.path, body))
        fault = fault(body) if callable(fault) else fault
        fault = fault if isinstance(fault, Fault) else Fault(fault)
        dialect, schema = sent_schema(self.path, body)
        if dialect and schema and (problem := objection(dialect, schema)):
            server.objections.append(problem)
            fault = Fault(f"Invalid schema: {problem}", 400)
        if "temperature" in body and re.match(r"gpt-[56]|o\d|claude-opus-5", body.get("model", "")):
            server.objections.append("temperature")
            fault = Fault("Unsupported parameter: 'temperature' is not supported with this model.", 400)
        if not re.fullmatch(
            r"(/\w+)?(/v1/(responses|messages|systemone|chat/completions)|/v1beta/models/.*)", self.path
        ) and (self.path != "/chat/completions" or body["model"] == OLLAMA_MODEL):
            fault = Fault("404 page not found", 404)
        if body.get("model") == OLLAMA_MODEL and server.window:
            fault = replace(fault, usage=as_ollama(body, server.window))
        if fault.manner == "hang":
            server.closing.wait(10)
        if fault.manner in ("hang", "drop"):
            return self.connection.shutdown(socket.SHUT_RDWR)
        reply = envelope(self.path, body, fault) if fault.status == 200 else error_body(self.path, fault)
        if body.get("model") == OLLAMA_MODEL:
            reply["system_fingerprint"] = "fp_ollama"
        payload = json.dumps(reply).encode()
        self.send_response(fault.status)
        for name, value in {
            "Content-Length": len(payload),
            "Content-Type": "application/json",
            **fault.headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        with contextlib.suppress(OSError):
            for piece in [payload[i : i + 1] for i in range(len(payload))] if fault.manner else [payload]:
                self.wfile.write(piece)
                time.sleep(0.05 if fault.manner and not server.closing.is_set() else 0)
        return None

    def log_message(self, *_):
        pass


class Provider(ThreadingHTTPServer):
    request_queue_size, block_on_close = 512, False
    window = None
    """With one, the Ollama model counts its prompt's tokens."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.lock, self.closing = threading.Lock(), threading.Event()
        self.reply("")
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def reply(self, *script):
        """In order, and then the last one again and again."""
        self.script, self.requests, self.objections = script, [], []

    def admits(self, answer):
        """Whether decoding under the last schema that was sent could write this answer."""
        schema = sent_schema(*self.requests[-1])[1]
        return schema is None or jsonschema.Draft202012Validator(schema).is_valid(answer)

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()
