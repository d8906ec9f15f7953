"""The flags of a run's stages, from its data, its model, its time and the machine."""

import math
from dataclasses import dataclass, field
from typing import Annotated, Any

import msgspec
import torch

from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.families import family_of
from fairseq_mixlingual.files.stored import Count
from fairseq_mixlingual.preparation.pipeline import DEFAULT_VOCAB_SIZE
from fairseq_mixlingual.preparation.segmenter import suitable_size
from fairseq_mixlingual.training import mixtures
from fairseq_mixlingual.training.arguments import Arguments
from fairseq_mixlingual.training.budget import Budget, need_of
from fairseq_mixlingual.training.corpora import Corpora
from fairseq_mixlingual.training.further_text import PAIRED_SUMMARIES
from fairseq_mixlingual.training.lengths import Lengths, blocked_ngram_size
from fairseq_mixlingual.training.machine import Machine
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

SMALL_PARAMETERS, BASE_PARAMETERS = 2_000_000, 61_000_000  # of our two sizes
LARGE_PARAMETERS = 200_000_000
BASE_PAIRS = 100_000  # with fewer, the base model only overfits
MOST_EPOCHS = 30  # by then, a model that started trained only overfits
FINETUNING_EPOCHS = 10  # the time of so many is left for the pairs, and for what joins them
PRETRAINING_SHARES = 0.15, 0.85  # the least of --minutes that pre-training takes, and the most
LARGE_BATCH_PAIRS = 20_000
FEWEST_VALID = 200  # examples; a short run has no time to validate on thousands
SAVE_MINUTES = 10  # of pre-training
RATE_AFTER_PRETRAINING = 2e-3  # in relative steps; more undoes what a longer first stage has taught
SEARCH = {"beam": 4, "no_repeat_ngram_size": 3}

Word = Annotated[str, msgspec.Meta(pattern=r"^[^\x00]*\Z")]  # of a command line


@dataclass(frozen=True)
class Recipe:
    flags: list[Word]  # of fairseq-train for the pairs, but for the paths
    vocab_size: Count | None  # for a new model
    max_len: Count  # of a summary, in pieces
    parameters: Count
    shortfall: str | None = None  # why the model is unlikely to be useful, and the remedy
    pretraining: list[Word] = field(default_factory=list)  # the flags of a stage before that
    search_options: dict[str, bool | int | float] = field(default_factory=dict)

    @property
    def search(self) -> dict[str, Any]:
        return {**SEARCH, "max_len": self.max_len, **self.search_options}


class Planner:
    """`vocabulary` is the start's with any new pieces."""

    def __init__(
        self,
        given: Arguments,
        corpora: Corpora,
        start: Checkpoint | None,
        vocabulary: Vocabulary | None,
        machine: Machine,
    ) -> None:
        self.given, self.corpora, self.machine = given, corpora, machine
        self.start, self.vocabulary, self.route = start, vocabulary, corpora.route
        self.family = family_of(start.model_type if start else "mixlingual")
        self.is_large = bool(machine.gpu_bytes) and corpora.pairs >= BASE_PAIRS
        new_size = BASE_PARAMETERS if self.is_large else SMALL_PARAMETERS
        self.parameters = start.parameters if start else new_size
        self.need = need_of(corpora, start, vocabulary)

        main, *others = corpora.manifest.entries
        self.further = [
            each for each in others if (each.kind, each.langs) != (main.kind, main.langs)
        ]
        self.lengths = Lengths.of(corpora.sample, main.langs, vocabulary)
        further_lengths = [Lengths.of_corpus(each, vocabulary) for each in self.further]
        self.further_lengths = list(filter(None, further_lengths))

    def recipe(self, texts: int) -> Recipe:
        """`texts` counts all training text."""
        given, corpora = self.given, self.corpora
        asked = given.pretrain_objectives
        weights = mixtures.for_pretraining(self.further, self.route, self.family, asked)
        before, minutes = self._divided_time(has_text=bool(weights))
        examples = self._examples(minutes, self.lengths)
        if before:
            examples += self._examples(
                before, min(self.further_lengths or [self.lengths], key=Lengths.cost)
            )
        budget = Budget(before + minutes, examples, corpora.pairs, texts, self.need)
        budget.announce()

        targets = [summary for _, summary in corpora.sample]
        blocked = blocked_ngram_size(targets, self.route.target, self.vocabulary)
        return Recipe(
            self._finetuning(minutes, before),
            None if self.start else self._vocab_size(corpora.pairs or texts),
            self.lengths.target,
            self.parameters,
            budget.shortfall,
            self._pretraining(before, weights) if before else [],
            {"no_repeat_ngram_size": blocked, **given.search},
        )

    def _divided_time(self, has_text: bool) -> tuple[float, float]:
        """The minutes of pre-training, and of fine-tuning."""
        given = self.given
        if given.pretrain_minutes and not has_text:
            raise InputError(
                "--pretrain-minutes needs further text; give some with --parallel, --dictionary, "
                "--summaries or --monolingual"
            )
        if given.pretrain_minutes is not None or not has_text:
            return given.pretrain_minutes or 0, given.minutes
        least, most = PRETRAINING_SHARES
        needed = (
            FINETUNING_EPOCHS * self.corpora.pairs / self._examples(given.minutes, self.lengths)
        )
        share = min(max(1 - needed, least), most)
        return share * given.minutes, (1 - share) * given.minutes

    def _examples(self, minutes: float, lengths: Lengths) -> float:
        """A token costs six operations a weight, and passes through about half of the weights."""
        return self.machine.rate * minutes * 60 / (3 * self.parameters) / lengths.cost()

    def _pretraining(self, minutes: float, weights: mixtures.Weights) -> list[str]:
        """In both directions. Its last weights are kept, so it needs no validation."""
        source, target = self._positions(self.further_lengths or [self.lengths])
        options = self._common(minutes, source, target)
        options["objectives"] = mixtures.as_flag(weights)
        options["corpora"] = self._names(set(self.route[1:]))
        options["max-tokens"] = max(
            self._max_tokens // (1 if self.machine.gpu_bytes else 2), source
        )
        options["dropout"] = 0.1 if self.machine.gpu_bytes else 0
        options["validate-interval-minutes"] = f"{min(SAVE_MINUTES, minutes / 2) * 1.001:.6g}"
        options["disable-validation"] = True
        return self._as_flags(options)

    def _finetuning(self, minutes: float, pretraining_minutes: float) -> list[str]:
        is_pretrained = bool(pretraining_minutes)
        route, pairs, on_gpu = self.route, self.corpora.pairs, bool(self.machine.gpu_bytes)
        weights = mixtures.for_finetuning(self.further, route, self.family, pairs, is_pretrained)
        is_alone = len(weights) == 1
        source, target = self._positions(
            [self.lengths, *([] if is_alone else self.further_lengths)]
        )
        examples = self._examples(minutes, self.lengths)
        share = weights.get(route.objective, 0) / sum(weights.values())
        epochs = examples * share / max(pairs, 1)
        is_plenty = pairs >= LARGE_BATCH_PAIRS or not pairs  # then all of it is further text
        batch_size = 128 if on_gpu and is_plenty else 16 if epochs < 2 else 32
        max_tokens = max(self._max_tokens, source + target)
        validations = _validations(minutes)

        options = self._common(minutes, source, target) | {
            "objectives": mixtures.as_flag(weights),
            "valid-objectives": route.objective,
            "source-lang": route.source,
            "target-lang": route.target,
            "batch-size": batch_size,
            "max-tokens": max_tokens,
            "batch-size-valid": 128,
            "max-tokens-valid": max(8192, source),
            "max-valid-examples": max(FEWEST_VALID, int(examples / validations / 4)),
            "dropout": 0.1 if epochs > 2 else 0,  # it slows a run that is too short to overfit
            "validate-interval-minutes": f"{minutes / validations * 1.001:.6g}",
            "best-checkpoint-metric": "rouge1",
            "maximize-best-checkpoint-metric": True,
        }
        if options.get("relative-steps") and pretraining_minutes > minutes:
            options["lr"] = RATE_AFTER_PRETRAINING
        if is_pretrained and any(each.name == PAIRED_SUMMARIES for each in self.further):
            # Pre-training has had the other translations.
            options["corpora"] = self._names(set(route[1:]), only_paired=True)
        if epochs > validations and is_alone:  # the best may come long before the clock's first
            options["validate-epoch-growth"] = 1.5
        if self.start and epochs > MOST_EPOCHS and (is_alone or is_pretrained):
            a_batch = min(batch_size, max_tokens / self.lengths.cost())
            a_batch *= max(1, torch.cuda.device_count())
            options["max-update"] = math.ceil(MOST_EPOCHS / epochs * examples / a_batch)
        return self._as_flags(options)

    def _common(self, minutes: float, source: int, target: int) -> dict[str, object]:
        on_gpu, is_small = self.machine.gpu_bytes, self.parameters <= 10 * SMALL_PARAMETERS
        new_arch = "mixlingual_base" if self.is_large else "mixlingual_small"
        options = {
            "task": self.family.task,
            "criterion": f"{self.family.task}_loss",
            "arch": self.start.arch if self.start else new_arch,
            "max-source-positions": source,
            "max-target-positions": target,
            "required-batch-size-multiple": 1,  # long articles come fewer than 16 to a batch
            "label-smoothing": 0.1,
            "optimizer": "radam",
            "adam-betas": "0.9,0.98",
            "clip-norm": 1,
            "lr": self._rate(),
            "lr-scheduler": "budget",
            "stop-time-hours": f"{minutes / 60:.6g}",
            "num-workers": 2 if on_gpu else 0,
            "log-format": "json",
            "log-interval": 20 if on_gpu or is_small else 5,
            "no-epoch-checkpoints": True,
            "bf16": self.machine.bf16 and not is_small,
        }
        has_own_rate = any(map(self.given.has_flag, ("--lr", "--optimizer", "--lora-rank")))
        if self.family.relative_rates and self.further and not has_own_rate:
            options |= {"lr": self._for_size(*self.family.relative_rates), "relative-steps": True}
        if self.given.decoder_layers and not self.start:
            options["decoder-layers"] = self.given.decoder_layers
        return options

    def _as_flags(self, options: dict[str, object]) -> list[str]:
        flags: list[str] = []
        for name, value in options.items():
            if value is not False:
                flags += [f"--{name}"] if value is True else [f"--{name}", str(value)]
        return flags if self.machine.gpu_bytes else [*flags, *self.family.cpu_flags]

    def _names(self, languages: set[str], only_paired: bool = False) -> str:
        """Of the corpora in these languages, as --corpora takes them."""
        names = (
            each.name
            for each in self.corpora.manifest.entries
            if set(each.langs) <= languages
            if not only_paired or each.kind != "parallel" or each.name == PAIRED_SUMMARIES
        )
        return ",".join(dict.fromkeys(names))

    def _positions(self, lengths: list[Lengths]) -> tuple[int, int]:
        source, target = max(each.source for each in lengths), max(each.target for each in lengths)
        if not self.start:
            return source, target
        return self.family.training_lengths(self.start.shape, self.start.task, source, target)

    @property
    def _max_tokens(self) -> int:
        return 2048 if self.machine.gpu_bytes < 40 * self.parameters else 8192

    def _rate(self) -> float:
        if not self.start:
            return 2e-3 if self.parameters < BASE_PARAMETERS else 7e-4
        return self._for_size(*self.family.learning_rates)

    def _for_size(self, small: float, large: float) -> float:
        return small if self.parameters < LARGE_PARAMETERS else large

    def _vocab_size(self, texts: int) -> int:
        sample = self.corpora.sample
        text = sum(len(side.encode()) for row in sample for side in row)
        most = DEFAULT_VOCAB_SIZE if self.is_large else 8000
        return min(suitable_size(text * texts // len(sample)), most)


def _validations(minutes: float) -> int:
    """At least two, and one every 20 minutes, so that a kill loses little."""
    return max(2, min(round(minutes / 4), 8), round(minutes / 20))
