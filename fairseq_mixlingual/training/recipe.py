"""The flags of a run, from its data, its model, its time and the machine."""

import math
from dataclasses import dataclass
from typing import Annotated

import msgspec
import numpy as np
import torch

from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.families import Family, family_of
from fairseq_mixlingual.files.stored import Count
from fairseq_mixlingual.preparation.pipeline import DEFAULT_VOCAB_SIZE
from fairseq_mixlingual.preparation.segmenter import suitable_size
from fairseq_mixlingual.text.languages import match_language
from fairseq_mixlingual.training.budget import (
    FROM_SCRATCH,
    KNOWN_LANGUAGES,
    NEW_SCRIPT,
    Budget,
    Need,
)
from fairseq_mixlingual.training.corpora import Corpora
from fairseq_mixlingual.training.machine import Machine
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

MAIN_WEIGHT = 8
FURTHER_WEIGHTS = {"ms": 3, "mt": 2, "mlm": 1, "dae": 1}
SMALL_PARAMETERS, BASE_PARAMETERS = 2_000_000, 61_000_000  # of our two sizes
LARGE_PARAMETERS = 200_000_000
BASE_PAIRS = 100_000  # with fewer, the base model only overfits
BYTES_A_TOKEN = 2  # for a vocabulary that is yet to be learnt; a small one has no fewer
FRAME = 16  # positions, for a public model's instruction and symbols
MOST_POSITIONS = 1024  # of a model from scratch
NEW_SHARE = 0.2  # of a language's tokens; with more new ones, the model does not know its script
MOST_EPOCHS = 30  # by then, a model that started trained only overfits
LARGE_BATCH_PAIRS = 20_000
SEARCH = {"beam": 4, "no_repeat_ngram_size": 3}

Word = Annotated[str, msgspec.Meta(pattern=r"^[^\x00]*\Z")]  # of a command line


@dataclass(frozen=True)
class Recipe:
    flags: list[Word]  # of fairseq-train, but for the paths
    vocab_size: Count | None  # for a new model
    max_len: Count  # of a summary, in pieces
    parameters: Count
    shortfall: str | None = None  # why the model is unlikely to be useful, and the remedy

    @property
    def search(self) -> dict[str, int]:
        return {**SEARCH, "max_len": self.max_len}


def make_recipe(
    corpora: Corpora,
    start: Checkpoint | None,
    vocabulary: Vocabulary | None,
    texts: int,
    minutes: float,
    machine: Machine,
) -> Recipe:
    """`vocabulary` is the start's with any new pieces, and `texts` counts all training text."""
    route, pairs = corpora.route, corpora.pairs
    family = family_of(start.model_type if start else "mixlingual")
    is_large = bool(machine.gpu_bytes) and pairs >= BASE_PAIRS
    parameters = start.parameters if start else BASE_PARAMETERS if is_large else SMALL_PARAMETERS

    sources, targets = _lengths(corpora, vocabulary)
    source = min(int(np.percentile(sources, 99)) + FRAME, MOST_POSITIONS)
    target = int(np.percentile(targets, 99)) + 4
    if start:
        source, target = family.training_lengths(start.shape, start.task, source, target)
    size = np.minimum(sources, source).mean() + np.mean(targets) + FRAME  # of an example
    # A token costs six operations a weight, and passes through about half of the weights.
    examples = machine.rate * minutes * 60 / (3 * parameters) / size
    budget = Budget(minutes, examples, pairs, texts, _need(corpora, start, vocabulary))
    budget.announce()
    epochs = examples / pairs
    batch_size = (
        128 if machine.gpu_bytes and pairs >= LARGE_BATCH_PAIRS else 16 if epochs < 2 else 32
    )
    max_tokens = max(2048 if machine.gpu_bytes < 40 * parameters else 8192, source + target)

    options: dict[str, object] = {
        "task": family.task,
        "criterion": f"{family.task}_loss",
        "arch": start.arch if start else "mixlingual_base" if is_large else "mixlingual_small",
        "objectives": _objectives(corpora, family),
        "valid-objectives": route.objective,
        "source-lang": route.source,
        "target-lang": route.target,
        "max-source-positions": source,
        "max-target-positions": target,
        "batch-size": batch_size,
        "max-tokens": max_tokens,
        "required-batch-size-multiple": 1,  # long articles come fewer than 16 to a batch
        "batch-size-valid": 128,
        "max-tokens-valid": 8192,
        "dropout": 0.1 if epochs > 2 else 0,  # it slows a run that is too short to overfit
        "label-smoothing": 0.1,
        "optimizer": "radam",
        "adam-betas": "0.9,0.98",
        "clip-norm": 1,
        "lr": _rate(start, family, parameters),
        "lr-scheduler": "budget",
        "stop-time-hours": f"{minutes / 60:.6g}",
        "validate-interval-minutes": f"{minutes / _validations(minutes) * 1.001:.6g}",
        "best-checkpoint-metric": "rouge1",
        "num-workers": 2 if machine.gpu_bytes else 0,
        "log-format": "json",
        "log-interval": 20 if machine.gpu_bytes or parameters < 10 * SMALL_PARAMETERS else 5,
    }
    if epochs > _validations(minutes):  # the best may come long before the clock's first validation
        options["validate-epoch-growth"] = 1.5
    if start and epochs > MOST_EPOCHS and options["objectives"] == route.objective:
        a_batch = min(batch_size, max_tokens / size) * max(1, torch.cuda.device_count())
        options["max-update"] = math.ceil(MOST_EPOCHS * pairs / a_batch)
    flags = [word for name, value in options.items() for word in (f"--{name}", str(value))]
    flags += ["--maximize-best-checkpoint-metric", "--no-epoch-checkpoints"]
    if machine.bf16 and parameters > 10 * SMALL_PARAMETERS:
        flags.append("--bf16")
    if not machine.gpu_bytes:
        flags += family.cpu_flags
    text = (
        sum(len(side.encode()) for row in corpora.sample for side in row)
        * pairs
        // len(corpora.sample)
    )
    pieces = min(suitable_size(text), DEFAULT_VOCAB_SIZE if is_large else 8000)
    return Recipe(flags, None if start else pieces, target, parameters, budget.shortfall)


def _need(corpora: Corpora, start: Checkpoint | None, vocabulary: Vocabulary | None) -> Need:
    if not (start and vocabulary):
        return FROM_SCRATCH
    known = start.task.vocabulary
    for texts, lang in zip(zip(*corpora.sample, strict=True), corpora.route[1:], strict=True):
        if known.public_tokenizer:
            is_new = (vocabulary.encode_batch(texts, lang)[0] >= len(known)).mean() > NEW_SHARE
        else:
            is_new = not match_language(lang, known.languages)
        if is_new:
            return NEW_SCRIPT
    return KNOWN_LANGUAGES


def _lengths(corpora: Corpora, vocabulary: Vocabulary | None) -> list[list[float]]:
    """Of the sample's articles and summaries, in pieces."""
    lengths = []
    for texts, lang in zip(zip(*corpora.sample, strict=True), corpora.route[1:], strict=True):
        if vocabulary and (
            vocabulary.public_tokenizer or match_language(lang, vocabulary.languages)
        ):
            lengths.append([float(size) for size in vocabulary.encode_batch(texts, lang)[1]])
        else:
            lengths.append([len(text.encode()) / BYTES_A_TOKEN for text in texts])
    return lengths


def _objectives(corpora: Corpora, family: Family) -> str:
    """The pairs' own objective, and each of the others that has a corpus."""
    route, weights = corpora.route, {}
    for name, weight in FURTHER_WEIGHTS.items():
        objective = family.objectives.get(name)
        for entry in corpora.manifest.entries:
            if objective and objective.kind == entry.kind and "train" in entry.sources:
                langs = entry.langs[0], entry.langs[-1]
                if set(langs) <= set(route[1:]) and objective.directions(*langs):
                    weights[name] = weight
    weights = {**weights, route.objective: MAIN_WEIGHT}
    return (
        ",".join(f"{name}={weight}" for name, weight in weights.items())
        if len(weights) > 1
        else route.objective
    )


def _rate(start: Checkpoint | None, family: Family, parameters: int) -> float:
    if not start:
        return 2e-3 if parameters < BASE_PARAMETERS else 7e-4
    small, large = family.learning_rates
    return small if parameters < LARGE_PARAMETERS else large


def _validations(minutes: float) -> int:
    """At least two, and one every 20 minutes, so that a kill loses little."""
    return max(2, min(round(minutes / 3), 8), round(minutes / 20))
