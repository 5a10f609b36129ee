"""Tune the sentence encoder to tell which mentions block a task, and write data/readiness/reader.json.

Only low-rank changes to its weights are fitted (LoRA: Hu and others, 2021), which are small to ship.
"""

import argparse
import json
import random
from pathlib import Path

import torch
from tqdm import tqdm
from transformers import AutoModel, AutoTokenizer

from adjudge.encoder.encoder import DEFAULT_ENCODER
from adjudge.encoder.fetching import encoder_hash
from adjudge.encoder.tuning import pack_matrices
from adjudge.modules.readiness.board import Board
from adjudge.modules.readiness.decision import is_blocker
from adjudge.modules.readiness.excerpts import places_of, tokens_within
from adjudge.modules.readiness.findings import Findings
from adjudge.modules.readiness.tasks import read_task

FOLDER = Path(__file__).parent.parent / "data/readiness"
RANK, RATE, BATCH_TOKENS, WINDOW = 16, 2e-3, 1300, 256


class LowRank(torch.nn.Module):
    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        self.linear = linear
        self.down = torch.nn.Parameter(torch.randn(RANK, linear.in_features) * linear.in_features**-0.5 / 2)
        self.up = torch.nn.Parameter(torch.zeros(linear.out_features, RANK))

    def forward(self, hidden):
        return self.linear(hidden) + hidden @ self.down.T @ self.up.T


def lesson_of(row: dict, tokenizer):
    """The row's excerpts as tokens, and for each labelled mention its tokens' places, kind and label."""
    task = read_task(row["task"])
    findings = Findings(task, Board(row["board"], task.id))
    mentions = [m for m in [*findings.files, *findings.names] if is_blocker(row["expected"], m) is not None]
    found = places_of(task.body, mentions)
    excerpts = list(dict.fromkeys(excerpt for places in found for excerpt in places))
    encoded = [
        tokenizer(e, return_offsets_mapping=True, truncation=True, max_length=WINDOW) for e in excerpts
    ]
    labelled = []
    for mention, places in zip(mentions, found, strict=True):
        tokens = [
            (number, token)
            for number, excerpt in enumerate(excerpts)
            for token in tokens_within(places.get(excerpt, ()), encoded[number]["offset_mapping"])
        ]
        if tokens:
            labelled.append((tokens, int(mention.is_file), float(is_blocker(row["expected"], mention))))
    return [each["input_ids"] for each in encoded], labelled


def batches(lessons: list) -> list[list]:
    """Of like length, so that little is padding."""
    found, excerpts = [[]], 0
    for lesson in sorted(lessons, key=lambda each: max(map(len, each[0])) + 8 * random.random()):
        if excerpts * max(map(len, lesson[0])) > BATCH_TOKENS:
            found, excerpts = [*found, []], 0
        found[-1].append(lesson)
        excerpts += len(lesson[0])
    return random.sample(found, len(found))


def loss_of(batch: list, encoder, head):
    sequences = [torch.tensor(ids) for excerpts, _ in batch for ids in excerpts]
    ids = torch.nn.utils.rnn.pad_sequence(sequences, batch_first=True)
    with torch.autocast("cpu", torch.bfloat16):
        hidden = encoder(ids, attention_mask=ids > 0).last_hidden_state.float()
    scores, labels, first = [], [], 0
    for excerpts, labelled in batch:
        for tokens, kind, label in labelled:
            vectors = hidden[[first + number for number, _ in tokens], [token for _, token in tokens]]
            scores.append(head(torch.cat([vectors.mean(0), vectors.amax(0)]))[kind])
            labels.append(label)
        first += len(excerpts)
    return torch.nn.functional.binary_cross_entropy_with_logits(torch.stack(scores), torch.tensor(labels))


def tune(rows: list[dict], epochs: int) -> dict:
    tokenizer = AutoTokenizer.from_pretrained(DEFAULT_ENCODER)
    encoder = AutoModel.from_pretrained(DEFAULT_ENCODER, add_pooling_layer=False).requires_grad_(False)
    changes = {n: LowRank(m) for n, m in encoder.named_modules() if isinstance(m, torch.nn.Linear)}
    for name, changed in changes.items():
        encoder.set_submodule(name, changed)
    head = torch.nn.Linear(2 * encoder.config.hidden_size, 2)
    lessons = [lesson for row in rows if (lesson := lesson_of(row, tokenizer))[1]]
    steps = [batch for _ in range(epochs) for batch in batches(lessons)]
    fitted = [each for each in (*encoder.parameters(), *head.parameters()) if each.requires_grad]
    optimizer = torch.optim.AdamW(fitted, lr=RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / 0.06, (len(steps) - step) / 0.94) / len(steps)
    )
    encoder.train()
    for batch in tqdm(steps, mininterval=20):
        loss_of(batch, encoder, head).backward()
        torch.nn.utils.clip_grad_norm_(fitted, 1)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    matrices = {
        f"{n}.{p}": getattr(m, p).detach().numpy() for n, m in changes.items() for p in ("up", "down")
    }
    heads = torch.cat([head.weight, head.bias[:, None]], 1).detach().double().numpy().round(5).tolist()
    return {
        "encoder": DEFAULT_ENCODER,
        "encoder_sha256": encoder_hash(DEFAULT_ENCODER),
        "heads": dict(zip(("name", "file"), heads, strict=True)),
        "changes": pack_matrices(matrices),
    }


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("--rows", type=Path, default=FOLDER / "train.jsonl")
parser.add_argument("--out", type=Path, default=FOLDER / "reader.json")
parser.add_argument("--epochs", type=int, default=4)
options = parser.parse_args()
torch.manual_seed(0)
random.seed(0)
reader = tune([json.loads(line) for line in options.rows.read_text().splitlines()], options.epochs)
options.out.write_text(json.dumps(reader) + "\n")
