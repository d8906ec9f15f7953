"""Fine-tune with transformers' Seq2SeqTrainer, and print the seconds that each update took."""

import json
import sys
import time
from itertools import pairwise
from pathlib import Path
from typing import Any

from _peers import library


def main(model: str, folder: str, device: str, batch: int, lengths: list[int]) -> None:
    transformers = library()
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    network = transformers.AutoModelForSeq2SeqLM.from_pretrained(model)
    sources, targets = (
        Path(folder, name).read_text().splitlines() for name in ("source", "target")
    )
    pairs = [
        {
            **tokenizer(
                ("summarize: " if "t5" in model else "") + source,
                truncation=True,
                max_length=lengths[0],
            ),
            "labels": tokenizer(target, truncation=True, max_length=lengths[1])["input_ids"],
        }
        for source, target in zip(sources, targets, strict=True)
    ]
    ends = []

    class Clock(transformers.TrainerCallback):  # type: ignore[name-defined]
        def on_log(self, *_: Any, logs: dict[str, float], **__: Any) -> None:
            if "loss" in logs:  # to log it, the trainer has waited for the update
                ends.append(time.perf_counter())

    settings = transformers.Seq2SeqTrainingArguments(
        folder,
        per_device_train_batch_size=batch,
        num_train_epochs=1,
        logging_steps=1,
        save_strategy="no",
        report_to="none",
        use_cpu=device == "cpu",
    )
    collator = transformers.DataCollatorForSeq2Seq(tokenizer, network)
    transformers.Seq2SeqTrainer(network, settings, collator, pairs, callbacks=[Clock()]).train()
    print(json.dumps([end - start for start, end in pairwise(ends)]))


if __name__ == "__main__":
    main(*json.loads(sys.argv[1]))
