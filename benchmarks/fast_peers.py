"""BANKING77 with other fast classifiers. It needs `pip install fasttext model2vec`."""

import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

from sklearn.linear_model import LogisticRegression


def on_the_encoder(texts, labels):
    from adjudge.runtime.encoder.encoder import DEFAULT_ENCODER, shared_encoder

    encoder = shared_encoder(DEFAULT_ENCODER)
    model = LogisticRegression(C=30, max_iter=300).fit(
        [each.vector for each in encoder.encode_many(texts)], labels
    )
    return lambda text: model.predict([encoder.encode(text).vector])[0]


def fast_text(texts, labels):
    import fasttext

    with tempfile.NamedTemporaryFile("w") as file:
        file.writelines(
            f"__label__{label} {' '.join(text.lower().split())}\n"
            for text, label in zip(texts, labels, strict=True)
        )
        file.flush()
        model = fasttext.train_supervised(
            file.name, epoch=25, lr=1.0, wordNgrams=2, minn=3, maxn=5, thread=2, verbose=0
        )
    return lambda text: model.predict([" ".join(text.lower().split())])[0][0][0].removeprefix("__label__")


def model_to_vec(texts, labels):
    from model2vec import StaticModel

    encoder = StaticModel.from_pretrained("minishlab/potion-base-8M")
    model = LogisticRegression(C=30, max_iter=300).fit(
        encoder.encode(texts, use_multiprocessing=False), labels
    )
    return lambda text: model.predict(encoder.encode([text]))[0]


peers = {"scikit-learn": on_the_encoder, "fastText": fast_text, "model2vec": model_to_vec}
train, test = (
    [json.loads(line) for line in Path(sys.argv[1], "banking77", name).read_text().splitlines()]
    for name in ("train.jsonl", "test.jsonl")
)
train.sort(key=lambda row: row["context"][::-1])  # The file is in the order of its labels.
for name in sys.argv[2:] or peers:
    predict, times, right = (
        peers[name]([row["context"] for row in train], [row["expected"] for row in train]),
        [],
        0,
    )
    for row in test:
        started = time.perf_counter()
        right += predict(row["context"]) == row["expected"]
        times.append((time.perf_counter() - started) * 1000)
    print(f"{name}: {right / len(test):.2%}, median {statistics.median(times):.3f} ms", flush=True)
