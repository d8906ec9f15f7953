"""What both tasks do: wire the data, the checkpoint and the search into fairseq's commands."""

import logging
import math
import sys
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, ClassVar, Literal

import torch
from fairseq.logging import metrics
from fairseq.optim import AMPOptimizer
from fairseq.tasks import FairseqTask
from torch import Tensor

from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint, different_vocabularies
from fairseq_mixlingual.checkpoints.task_state import TaskState
from fairseq_mixlingual.databin.data_bin import DataBin
from fairseq_mixlingual.engines.batching import encode_texts
from fairseq_mixlingual.engines.generator import Generator
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.families import family_of
from fairseq_mixlingual.mixture.batches import split_into_batches
from fairseq_mixlingual.mixture.shortlists import find_shortlists
from fairseq_mixlingual.mixture.stream import UNLIMITED
from fairseq_mixlingual.models.gpu import without_cudnn_attention
from fairseq_mixlingual.models.shape import PRETRAINED_ARCH
from fairseq_mixlingual.objectives.routes import choose_route
from fairseq_mixlingual.objectives.table import Table
from fairseq_mixlingual.objectives.weights import parse_weights
from fairseq_mixlingual.plugin import events
from fairseq_mixlingual.plugin.datasets.batches import EpochBatches, Workers
from fairseq_mixlingual.plugin.datasets.dictionary import TextDictionary
from fairseq_mixlingual.plugin.datasets.schedule import Sample, ScheduleDataset, SourceDataset
from fairseq_mixlingual.plugin.hooks.training_start import starting_checkpoint
from fairseq_mixlingual.plugin.tasks import config, resuming, scorers, valid_rouge
from fairseq_mixlingual.plugin.tasks.config import MixtureConfig
from fairseq_mixlingual.plugin.tasks.generation import FairseqGenerator, search_settings
from fairseq_mixlingual.plugin.tasks.loading import Loader
from fairseq_mixlingual.search.settings import SearchSettings
from fairseq_mixlingual.vocabulary.framing import Framing, Route
from fairseq_mixlingual.vocabulary.vocabulary import Tokens, Vocabulary

logger = logging.getLogger(__name__)


class MixtureTask(FairseqTask):
    name: ClassVar[str]
    table: ClassVar[Table]
    architectures: ClassVar[Collection[str]]
    dataset_type: ClassVar[type[ScheduleDataset]]
    default_source_positions: ClassVar[int]

    def __init__(self, cfg: MixtureConfig, **kwargs: Any) -> None:
        super().__init__(cfg)
        config.check(cfg)
        self.data = DataBin.open(cfg.data or "")
        self.dictionary = TextDictionary(self.data.vocabulary)
        self.loaded: TaskState | None = None  # to generate or validate, never to train
        self.generates = False
        self._reported = -1.0  # seconds of training
        self._interval: int | None = None  # of time between validations, at the last update
        self.rouge_objective: str | None = None
        self._workers: dict[tuple[Any, bool], Workers] = {}

    @property
    def vocabulary(self) -> Vocabulary:
        return self.dictionary.vocabulary

    @property
    def source_dictionary(self) -> TextDictionary:
        return self.dictionary

    target_dictionary = source_dictionary

    @property
    def framing(self) -> Framing:
        raise NotImplementedError

    @property
    def source_positions(self) -> int:
        """As asked, or else as the model was saved with. A position table bounds it."""
        default = self.default_source_positions
        if (state := self._model_state) and (self.loaded or state.network):
            default = state.max_source_positions
        return min(self.cfg.max_source_positions or default, self._position_rows("encoder"))

    @property
    def loader(self) -> Loader:
        positions = (
            self.source_positions,
            min(self.cfg.max_target_positions, self._position_rows("decoder")),
        )
        return Loader(self.cfg, self.data, self.framing, *positions, self.table, self.dataset_type)

    @property
    def _model_state(self) -> TaskState | None:
        return self.start.task if self.start else self.loaded

    def _position_rows(self, half: Literal["encoder", "decoder"]) -> int:
        return self._model_state.position_rows(half) if self._model_state else UNLIMITED

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        if not cfg._name.startswith(self.name):
            raise InputError(
                f"--task {self.name} cannot use {cfg._name}; change the task, or choose an --arch "
                f"from {', '.join(self.architectures)}"
            )
        if self.start:
            self.start.check_ancestor_of(self.vocabulary)
        if self.vocabulary.conventions and cfg._name != PRETRAINED_ARCH:
            raise InputError(
                f"{self.cfg.data} has the vocabulary of a public model, which {cfg._name} "
                f"cannot use; train that model, with `--task mixlingual --arch {PRETRAINED_ARCH}`"
            )
        return super().build_model(cfg, from_checkpoint)

    def build_criterion(self, cfg: Any, *args: Any, **kwargs: Any) -> Any:
        if cfg._name != f"{self.name}_loss":
            raise InputError(f"--task {self.name} needs `--criterion {self.name}_loss`")
        return super().build_criterion(cfg, *args, **kwargs)

    # Data

    def load_dataset(self, split: str, *args: Any, **kwargs: Any) -> None:
        if self.generates:
            self.datasets[split] = self.loader.generation(split, self.route)
        elif split == self.cfg.train_subset and not self.loaded:
            self.datasets[split] = self.loader.training(split)
        elif self.loaded or not self.cfg.disable_validation:
            self.datasets[split] = dataset = self.loader.validation(split)
            objectives = {stream.route.objective for stream in dataset.schedule.streams}
            if not self.loaded:
                valid_rouge.check_metric(self.cfg, objectives)
            self.rouge_objective = valid_rouge.scored_objective(self.cfg, objectives)

    def has_sharded_data(self, split: str) -> bool:
        """Several data paths are one mixture, not one an epoch."""
        return False

    def get_batch_iterator(
        self,
        dataset: Any,
        max_tokens: int | None = None,
        max_sentences: int | None = None,
        required_batch_size_multiple: int = 1,
        num_workers: int = 0,
        data_buffer_size: int = 0,
        epoch: int = 1,
        **kwargs: Any,
    ) -> EpochBatches:
        """A new iterator each epoch, since each has other examples."""
        dataset.set_epoch(epoch)
        limits = max_tokens, max_sentences, required_batch_size_multiple
        batches = split_into_batches(dataset.ordered_indices(), dataset.sizes, *limits)
        workers = Workers(dataset, num_workers, data_buffer_size)
        if num_workers:  # the train split may be validated on too, in the middle of an epoch
            is_training = "grouped_shuffling" in kwargs
            workers = self._workers.setdefault((dataset, is_training), workers)
        passed = "seed", "num_shards", "shard_id", "skip_remainder_batch", "grouped_shuffling"
        settings = {name: kwargs[name] for name in passed if name in kwargs}
        return EpochBatches(dataset, batches, workers, epoch=epoch, **settings)

    @without_cudnn_attention()
    def train_step(
        self,
        sample: Sample,
        model: Any,
        criterion: Any,
        optimizer: Any,
        update_num: int,
        ignore_grad: bool = False,
    ) -> tuple[Tensor, int, Any]:
        """As fairseq's, whose --amp does nothing on a CPU."""
        device, is_amp = sample["target"].device.type, isinstance(optimizer, AMPOptimizer)
        with torch.autocast(device, torch.float16, enabled=is_amp):
            loss, sample_size, log = criterion(model, sample)
        optimizer.backward(loss * 0 if ignore_grad else loss)
        return loss, sample_size, log

    # Checkpoints

    @property
    def start(self) -> Checkpoint | None:
        """The checkpoint that training goes on from."""
        return None if self.loaded else self._start

    @cached_property
    def _start(self) -> Checkpoint | None:
        path = starting_checkpoint(self.cfg, self.cfg.checkpoint_suffix)
        return Checkpoint(path) if path else None

    @cached_property
    def training_state(self) -> TaskState:
        shortlists = find_shortlists(self.data, self.cfg.train_subset)
        state = TaskState(
            self.vocabulary,
            self.loader.routes(),
            self.source_positions,
            shortlists,
            command=sys.argv,
        )
        return resuming.inherit(state, self.start.task) if self.start else state

    def state_dict(self) -> dict[str, Any]:
        return self.training_state.to_dict()

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Called to generate and to validate. The model keeps the vocabulary it was saved with."""
        self._adopt(TaskState.from_dict(state_dict, "the checkpoint"), "the checkpoint")

    def check_saved_model(self, checkpoint: Checkpoint) -> None:
        """Called by `patches.saved_models`, for fairseq-generate and -interactive."""
        self._adopt(checkpoint.task, checkpoint.path)
        self.generates = True  # fairseq-validate sets its task up only after loading

    def _adopt(self, state: TaskState, where: object) -> None:
        own, data = state.vocabulary, self.data.vocabulary
        if not (own.extends(data) or data.extends(own)):
            raise different_vocabularies(where, own, data)
        if unknown := [piece for piece in data.added_pieces if piece not in own]:
            # The text has pieces that this model was not trained with. It reads them, as the
            # pieces that they are like, and writes none.
            search = {**state.search, "suppressed": [*state.search.get("suppressed", ()), *unknown]}
            state, own = replace(state, vocabulary=data, search=search), data
        if self.loaded and self.loaded.vocabulary.hash != own.hash:
            raise InputError(f"{where}: the checkpoints of an ensemble must share a vocabulary")
        self.loaded = self.loaded or state
        self.dictionary.use(own)

    def check_start(self, start: Checkpoint, model: Any, resume: bool) -> None:
        """Called by `hooks.training_start`, since fairseq's trainer restores no task."""
        resuming.check_start(start, self.training_state, model.shape, resume)

    # Validation

    def report_progress(self, seconds: float) -> None:
        """Called by `hooks.after_update`. It reports at most once a second."""
        if seconds >= self._reported + 1:
            self._reported, meter = seconds, metrics.get_meter("default", "loss")
            events.emit("progress", seconds=seconds, loss=meter and round(float(meter.val), 2))

    def is_time_to_validate(self, seconds: float, epoch: int, end_of_epoch: bool) -> bool:
        """Called by `hooks.after_update`, with the time that the run has trained for."""
        if not (minutes := self.cfg.validate_interval_minutes):
            return end_of_epoch
        before, self._interval = self._interval, int(seconds / 60 / minutes)
        due = 1
        while (growth := self.cfg.validate_epoch_growth) and due < epoch:
            due = math.ceil(due * growth)
        is_due = bool(growth) and end_of_epoch and due == epoch
        return is_due or (before is not None and self._interval > before)

    @without_cudnn_attention()
    def valid_step(self, sample: Sample, model: Any, criterion: Any) -> tuple[Tensor, int, Any]:
        loss, sample_size, log = super().valid_step(sample, model, criterion)
        if self.rouge_objective:
            while hasattr(model, "module"):  # several ranks wrap it
                model = model.module
            settings = replace(self._search(model), beam=self.cfg.valid_beam)
            log |= valid_rouge.score_batch(
                sample, model, self.vocabulary, self.rouge_objective, settings
            )
        return loss, sample_size, log

    def reduce_metrics(self, logging_outputs: list[Any], criterion: Any) -> None:
        super().reduce_metrics(logging_outputs, criterion)
        valid_rouge.reduce_metrics(logging_outputs)

    def post_validate(self, model: Any, stats: dict[str, Any], meters: Any) -> None:
        valid_rouge.require_metric(self.cfg, stats)
        events.emit("validated", rouge1=stats.get("rouge1"))

    # Generation

    @cached_property
    def route(self) -> Route:
        cfg = self.cfg
        objective, *others = parse_weights(cfg.objectives, self.table) if cfg.objectives else [None]
        if others:
            raise InputError(f"--objectives {cfg.objectives}: to generate, name one objective")
        trained = self.loaded.routes if self.loaded else self.loader.routes()
        flags = "--objectives, -s and -t"
        route = choose_route(
            trained, self.vocabulary, objective, cfg.source_lang, cfg.target_lang, flags
        )
        logger.info(f"generating with {route}")
        return route

    def build_generator(self, models: list[Any], args: Any, **kwargs: Any) -> FairseqGenerator:
        route, settings = self.route, search_settings(args, self._search(models[0]), self.cfg.seed)
        self.dictionary.scorers = {
            name: partial(scorer, lang=route.target) for name, scorer in scorers.SCORERS.items()
        }
        state = self.loaded or self.training_state
        shortlist = state.shortlist(route.target) if self.cfg.shortlist else None
        generator = Generator(models, self.vocabulary, route, settings, shortlist)
        generator.check_max_length(self._max_text_length)
        examples = next(map(len, self.datasets.values()), None)
        wrapped = FairseqGenerator(generator, args, self.cfg, examples)
        self.dictionary.encode_constraint = wrapped.encode_constraint
        return wrapped

    def inference_step(
        self, generator: FairseqGenerator, models: list[Any], sample: Sample, **kwargs: Any
    ) -> list[list[dict[str, Any]]]:
        return generator(sample, kwargs.get("constraints"))

    def get_interactive_tokens_and_lengths(
        self, lines: list[str], encode_fn: Any
    ) -> tuple[list[Tokens], list[int]]:
        sources = encode_texts(lines, self.vocabulary, self.route.source, self._max_text_length)
        return sources, list(map(len, sources))

    def build_dataset_for_inference(
        self, src_tokens: list[Tokens], src_lengths: list[int], **kwargs: Any
    ) -> SourceDataset:
        frame, pad = self.framing(self.route), self.vocabulary.pad
        return SourceDataset(src_tokens, frame, pad, kwargs.get("constraints"))

    @property
    def _max_text_length(self) -> int:
        return self.framing(self.route).max_text_length(self.source_positions)

    def _search(self, model: Any) -> SearchSettings:
        return family_of(model.model_type).default_search(self.loaded or self.training_state)
