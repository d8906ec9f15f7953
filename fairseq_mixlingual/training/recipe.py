"""The flags of a run, from its data, its model, its time and the machine."""

import math
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import torch

from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.checkpoints.public_import import published_positions
from fairseq_mixlingual.models.shape import PretrainedShape, UniLMShape
from fairseq_mixlingual.objectives.table import OBJECTIVES
from fairseq_mixlingual.objectives.unilm import UNILM_OBJECTIVES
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
BASE_PAIRS = 100_000  # with fewer, the base model only overfits
BYTES_A_TOKEN = 2  # for a vocabulary that is yet to be learnt; a small one has no fewer
FRAME = 16  # positions, for a public model's instruction and symbols
MOST_POSITIONS = 1024  # of a model from scratch
NEW_SHARE = 0.2  # of a language's tokens; with more new ones, the model does not know its script
MOST_EPOCHS = 30  # by then, a model that started trained only overfits
LARGE_BATCH_PAIRS = 20_000
SEARCH = {"beam": 4, "no_repeat_ngram_size": 3}


@dataclass(frozen=True)
class Recipe:
    flags: list[str]  # of fairseq-train, but for the paths
    vocab_size: int | None  # for a new model
    max_len: int  # of a summary, in pieces
    parameters: int
    shortfall: str | None = None  # why the model is unlikely to be useful, and the cure

    @property
    def search(self) -> dict[str, int]:
        return {**SEARCH, "max_len": self.max_len}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Recipe":
        """Keys that this release does not know are ignored."""
        return cls(**{each.name: record[each.name] for each in fields(cls) if each.name in record})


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
    is_unilm = bool(start and isinstance(start.shape, UniLMShape))
    is_public = bool(start and isinstance(start.shape, PretrainedShape))
    is_large = bool(machine.gpu_bytes) and pairs >= BASE_PAIRS
    parameters = start.parameters if start else BASE_PARAMETERS if is_large else SMALL_PARAMETERS
    task = "unilm" if is_unilm else "mixlingual"

    sources, targets = _lengths(corpora, vocabulary)
    source, target = _positions(start, sources, targets)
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
        "task": task,
        "criterion": f"{task}_loss",
        "arch": start.arch if start else "mixlingual_base" if is_large else "mixlingual_small",
        "objectives": _objectives(corpora, is_unilm),
        "valid-objectives": route.objective,
        "source-lang": route.source,
        "target-lang": route.target,
        "max-source-positions": source,
        "max-target-positions": target,
        "batch-size": batch_size,
        "max-tokens": max_tokens,
        "batch-size-valid": 128,
        "max-tokens-valid": 8192,
        "dropout": 0.1 if epochs > 2 else 0,  # it slows a run that is too short to overfit
        "label-smoothing": 0.1,
        "optimizer": "radam",
        "adam-betas": "0.9,0.98",
        "clip-norm": 1,
        "lr": _rate(start, parameters),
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
    if is_public and not machine.gpu_bytes and _is_t5(start):  # too large to move at this rate
        flags.append("--freeze-embeddings")
    text = (
        sum(len(side.encode()) for row in corpora.sample for side in row)
        * pairs
        // len(corpora.sample)
    )
    pieces = min(suitable_size(text), DEFAULT_VOCAB_SIZE if is_large else 8000)
    return Recipe(flags, None if start else pieces, target, parameters, budget.shortfall)


def _positions(
    start: Checkpoint | None, sources: list[float], targets: list[float]
) -> tuple[int, int]:
    """A model reads as much as its start does, however short the time or the articles are."""
    source = min(int(np.percentile(sources, 99)) + FRAME, MOST_POSITIONS)
    target = int(np.percentile(targets, 99)) + 4
    if start and start.task.network:
        source = max(start.task.max_source_positions, published_positions(start.task))
    elif start:
        source = max(start.task.max_source_positions, source)
    if start and isinstance(start.shape, UniLMShape):  # one table holds both
        target = min(target, start.shape.max_positions // 4)
        source = min(source, start.shape.max_positions - target)
    return source, target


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


def _objectives(corpora: Corpora, is_unilm: bool) -> str:
    """The pairs' own objective, and each of the others that has a corpus."""
    route, weights = corpora.route, {}
    for name, weight in FURTHER_WEIGHTS.items():
        objective = (UNILM_OBJECTIVES if is_unilm else OBJECTIVES).get(name)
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


def _rate(start: Checkpoint | None, parameters: int) -> float:
    """T5's weights are larger than those of the other public models, and take larger steps."""
    if not start:
        return 2e-3 if parameters < BASE_PARAMETERS else 7e-4
    if _is_t5(start) or not (start.task.origin or isinstance(start.shape, UniLMShape)):
        return 1e-3 if parameters < 2e8 else 3e-4
    return 1e-4 if parameters < 2e8 else 3e-5


def _is_t5(start: Checkpoint | None) -> bool:
    return bool(start and start.task.network and "t5" in start.task.network["config"]["model_type"])


def _validations(minutes: float) -> int:
    """At least two, and one every 20 minutes, so that a kill loses little."""
    return max(2, min(round(minutes / 3), 8), round(minutes / 20))
