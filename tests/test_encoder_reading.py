"""Pooling and prefixes, on a tiny random encoder."""

import numpy as np
import pytest
from checkpoints import encoder_files, write_files

from adjudge.runtime.deadline import Deadline
from adjudge.runtime.encoder.edition import Edition, current_edition
from adjudge.runtime.encoder.encoder import Encoder
from adjudge.runtime.errors import ModelError

TEXT, IDS = "my card is late", [5, 6, 8, 9]


@pytest.fixture
def encoder(tmp_path, monkeypatch):
    monkeypatch.setenv("ADJUDGE_CACHE", str(tmp_path / "cache"))

    def make(name="plain", pooling=None, **prompts):
        files = encoder_files(pooling=pooling) | {"config_sentence_transformers.json": prompts}
        return Encoder(current_edition(str(write_files(tmp_path / name, files))))

    return make


@pytest.mark.parametrize(
    ("pooling", "pool"),
    [
        ({"pooling_mode": "cls"}, lambda rows: rows[0]),
        ({"pooling_mode": ["cls"]}, lambda rows: rows[0]),
        ({"pooling_mode_cls_token": True}, lambda rows: rows[0]),
        ({"pooling_mode": "mean", "pooling_mode_cls_token": True}, lambda rows: rows.mean(0)),
        ({"pooling_mode_max_tokens": True}, lambda rows: rows.max(0)),
        ({"pooling_mode": "lasttoken"}, lambda rows: rows[-1]),
        ({"pooling_mode": "weightedmean"}, lambda rows: np.average(rows, 0, range(1, 7))),
        (
            {"pooling_mode": ["max", "mean_sqrt_len_tokens"]},
            lambda rows: np.r_[rows.max(0), rows.sum(0) / 6**0.5],
        ),
    ],
)
def test_tokens_are_pooled_as_the_publisher_says(encoder, pooling, pool):
    made = encoder(pooling=pooling)
    wanted = pool(made._run(IDS)[0])
    assert made.encode(TEXT).vector == pytest.approx(wanted / np.linalg.norm(wanted), abs=1e-5)


def test_an_unknown_pooling_is_refused(encoder):
    with pytest.raises(ModelError, match="pools by 'attention'"):
        encoder(pooling={"pooling_mode": "attention"})


@pytest.mark.parametrize(
    ("name", "prompts", "prefix"),
    [
        ("e5-small-v2", {}, "query: "),
        ("multilingual-E5-base", {}, "query: "),
        ("multilingual-e5-large-instruct", {}, ""),
        ("nomic-embed-text-v1.5", {}, "classification: "),
        ("base5-small", {}, ""),
        ("tuned", {"prompts": {"query": "query: ", "document": "passage: "}}, "query: "),
        ("tuned", {"prompts": {"query": "Find passages for: "}}, ""),
        ("tuned", {"prompts": {"mine": "classify: "}, "default_prompt_name": "mine"}, "classify: "),
    ],
)
def test_the_prefix_is_the_publishers(encoder, name, prompts, prefix):
    assert encoder(name, **prompts).edition.prefix == prefix


def test_a_prefix_starts_every_window_and_is_no_part_of_the_text(encoder):
    plain, e5 = encoder(), encoder("e5-small")
    assert np.array_equal(e5.encode(TEXT).vector, plain.encode(f"query: {TEXT}").vector)
    long = e5.encode("my " * 10 + TEXT)
    assert long.spans == plain.encode(long.text).spans and len(long.tokens) == 14
    assert np.array_equal(long.tokens[10:], plain.encode(f"query: {TEXT}").tokens[2:])
    assert e5.encode("").spans == [] and len(e5.encode("").tokens) == 0


def test_a_program_of_the_first_release_keeps_the_mean_and_gets_no_prefix(encoder):
    plain, corrected = encoder(), encoder("e5-small", {"pooling_mode": "cls"})
    saved = Encoder(Edition(corrected.edition.name, plain.edition.sha256))
    assert saved.encode(TEXT).vector == pytest.approx(plain.encode(TEXT).vector, abs=1e-5)
    assert corrected.edition.sha256 != plain.edition.sha256


def test_the_encoder_stops_at_the_window_after_its_deadline(encoder, monkeypatch):
    made, deadline, windows = encoder(), Deadline(), []
    run = made._session.run
    monkeypatch.setattr(made._session, "run", lambda *a: (windows.append(1), deadline.expire(), run(*a))[-1])
    with pytest.raises(TimeoutError):
        deadline.run(lambda: made.encode("my " * 100))
    assert len(windows) == 1
