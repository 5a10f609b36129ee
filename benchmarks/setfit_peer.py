"""SetFit on the default encoder: TRAIN and TEST are JSON lines. It needs `pip install setfit`."""

import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

from datasets import Dataset
from setfit import SetFitModel, Trainer, TrainingArguments

STEPS = 300  # Of 16 pairs, which reads about as many texts as adjudge's tuning does.

train, test = ([json.loads(line) for line in Path(name).read_text().splitlines()] for name in sys.argv[1:3])
model, started = SetFitModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2"), time.perf_counter()
rows = Dataset.from_list([{"text": row["context"], "label": row["expected"]} for row in train])
with tempfile.TemporaryDirectory() as folder:
    settings = TrainingArguments(
        folder, num_iterations=20, max_steps=STEPS, save_strategy="no", report_to="none"
    )
    Trainer(model, settings, train_dataset=rows).train()
seconds, guesses = time.perf_counter() - started, model.predict([row["context"] for row in test])
right = statistics.mean(str(guess) == row["expected"] for guess, row in zip(guesses, test, strict=True))
print(f"SetFit: {right:.2%}, trained in {seconds:.0f} s")
