"""Each library set up for a task, as a function from a text to its answer as JSON data."""

import json
import os
import random
import socket
from dataclasses import dataclass
from typing import Literal, Union

os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")

import dspy
import numpy as np
import pydantic

import adjudge

DEMOS, MOST_TOKENS = 16, 200


class Calls:
    """Counts requests where they leave the process, so that no library's retries are missed."""

    def __init__(self) -> None:
        self.count = 0
        for name in ("send", "sendall"):
            setattr(socket.socket, name, self._counting(getattr(socket.socket, name)))

    def _counting(self, send):
        def counted(connection, data, *more):
            self.count += bytes(data[:5]) == b"POST "
            return send(connection, data, *more)

        return counted


@dataclass
class Task:
    types: dict
    train: list[dict]
    url: str

    def __post_init__(self) -> None:
        self.has_fields = isinstance(self.train[0]["expected"], dict)
        self.demos = random.Random(0).sample(self.train, min(DEMOS, len(self.train)))
        if self.has_fields:
            classes = [
                pydantic.create_model(
                    name, type=(Literal[name], ...), **dict.fromkeys(schema["properties"], (str | None, None))
                )
                for name, schema in self.types.items()
            ]
            self.kind = Union[tuple(classes)]  # noqa: UP007
            self.instruction = (
                "Find what the user asks for. Copy each field that they state, and leave out the rest."
            )
        else:
            self.kind, self.instruction = Literal[tuple(self.types)], "Classify the customer's message."
        self.model = pydantic.create_model("Answer", answer=(self.kind, ...))

    def written(self, expected):
        return {"type": expected["type"], **expected["fields"]} if self.has_fields else expected

    def plain(self, answer):
        if not self.has_fields:
            return answer
        return {"type": answer.type, "fields": {k: v for k, v in answer if v and k != "type"}}

    def turns(self) -> list[tuple[str, str]]:
        return [(row["context"], json.dumps({"answer": self.written(row["expected"])})) for row in self.demos]


def adjudge_compiled(task: Task):
    decision = (adjudge.Decide if task.has_fields else adjudge.Choose)(
        task.types, lm="openai/m", api_base=task.url, deadline=300
    )
    program = adjudge.compile(
        decision,
        task.train,
        optimizer="labeled",
        demos=4,
        budget=24 * decision.calls_per_answer,
    )
    alone = program.deepcopy()
    alone.configure(lm="none")

    def answer(text):
        return program(context=text).to_dict()["value"]

    answer.without_model = lambda text: alone(context=text).to_dict()["value"]
    return answer


def plain_dspy(task: Task):
    from dspy.lm15 import AccessPolicy, ModelSupport, OpenAIChatCompat, ProviderDefinition, register_provider

    policy, compat = (
        AccessPolicy(provider="llamacpp", base_url=task.url),
        OpenAIChatCompat(max_tokens_field="max_tokens"),
    )
    register_provider(
        ProviderDefinition.chat(policy, compat=compat),
        supports=ModelSupport(response_schema=True),
        replace=True,
    )
    lm = dspy.LM("llamacpp/m", api_key="x", cache=False, temperature=0, max_tokens=MOST_TOKENS)
    signature = dspy.Signature(
        {"text": (str, dspy.InputField()), "answer": (task.kind, dspy.OutputField())}, task.instruction
    )
    examples = [
        dspy.Example(text=row["context"], answer=task.written(row["expected"])).with_inputs("text")
        for row in task.demos
    ]
    predict, adapter = (
        dspy.LabeledFewShot(k=DEMOS).compile(dspy.Predict(signature), trainset=examples),
        dspy.JSONAdapter(),
    )

    def answer(text):
        with dspy.context(lm=lm, adapter=adapter):
            return task.plain(predict(text=text).answer)

    return answer


def with_instructor(task: Task):
    import instructor
    import openai

    client = instructor.from_openai(
        openai.OpenAI(base_url=task.url, api_key="x"), mode=instructor.Mode.JSON_SCHEMA
    )
    turns = [
        {"role": role, "content": text}
        for pair in task.turns()
        for role, text in zip(("user", "assistant"), pair, strict=True)
    ]

    def answer(text):
        messages = [
            {"role": "system", "content": task.instruction},
            *turns,
            {"role": "user", "content": text},
        ]
        options = {"model": "m", "temperature": 0, "max_tokens": MOST_TOKENS, "max_retries": 2}
        return task.plain(
            client.chat.completions.create(response_model=task.model, messages=messages, **options).answer
        )

    return answer


def with_pydantic_ai(task: Task):
    from pydantic_ai import Agent, NativeOutput
    from pydantic_ai.messages import ModelRequest, ModelResponse, TextPart, UserPromptPart
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    model = OpenAIChatModel("m", provider=OpenAIProvider(base_url=task.url, api_key="x"))
    # A server that only constrains decoding does not show the schema to the model, so the prompt must.
    instructions = f"{task.instruction}\nReply in this schema: {json.dumps(task.model.model_json_schema())}"
    settings = {"temperature": 0, "max_tokens": MOST_TOKENS}
    agent = Agent(
        model, output_type=NativeOutput(task.model), instructions=instructions, model_settings=settings
    )
    history = [
        turn
        for a, b in task.turns()
        for turn in (ModelRequest([UserPromptPart(a)]), ModelResponse([TextPart(b)]))
    ]
    return lambda text: task.plain(agent.run_sync(text, message_history=history).output.answer)


def vectors(texts: list[str]) -> np.ndarray:
    from adjudge.runtime.encoder.encoder import DEFAULT_ENCODER, shared_encoder

    encoder = shared_encoder(DEFAULT_ENCODER)
    return np.array(
        [each.vector for each in (encoder.encode_many(texts) if texts[1:] else map(encoder.encode, texts))]
    )


def with_scikit_learn(task: Task):
    from sklearn.linear_model import LogisticRegression

    texts, labels = zip(*((row["context"], row["expected"]) for row in task.train), strict=True)
    model = LogisticRegression(C=30, max_iter=1000).fit(vectors(list(texts)), labels)
    return lambda text: model.predict(vectors([text]))[0]


def with_semantic_router(task: Task):
    from semantic_router import IndexedRouter, Route
    from semantic_router.encoders import DenseEncoder

    class Encoder(DenseEncoder):
        def __call__(self, docs):
            return vectors(docs).tolist()

        async def acall(self, docs):
            return self(docs)

    routes = [
        Route(name=name, utterances=[row["context"] for row in task.train if row["expected"] == name])
        for name in task.types
    ]
    router = IndexedRouter(encoder=Encoder(name="all-MiniLM-L6-v2"), routes=routes)
    return lambda text: router(text).name


LM_PEERS = {"dspy.Predict": plain_dspy, "instructor": with_instructor, "pydantic-ai": with_pydantic_ai}
ENCODER_PEERS = {"scikit-learn": with_scikit_learn, "semantic-router": with_semantic_router}
