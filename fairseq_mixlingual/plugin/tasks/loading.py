"""Turning the task's flags into checked datasets."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from fairseq_mixlingual.databin import integrity
from fairseq_mixlingual.databin.data_bin import DataBin
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.mixture.schedule import Mixture, Schedule
from fairseq_mixlingual.mixture.selection import Selection
from fairseq_mixlingual.mixture.stream import UNLIMITED, Stream
from fairseq_mixlingual.objectives.table import Table
from fairseq_mixlingual.objectives.weights import parse_weights
from fairseq_mixlingual.plugin.datasets.schedule import PROMPT, ScheduleDataset
from fairseq_mixlingual.plugin.tasks.config import MixtureConfig, noise_rates
from fairseq_mixlingual.vocabulary.framing import Framing, Route

logger = logging.getLogger(__name__)

FEW_TRUNCATED = 0.05  # of the texts; `train` itself sets its limits so that a few do not fit


class Loader:
    def __init__(
        self,
        cfg: MixtureConfig,
        data: DataBin,
        framing: Framing,
        source_positions: int,
        target_positions: int,
        table: Table,
        dataset_type: type[ScheduleDataset],
    ) -> None:
        """The framing's vocabulary is the model's: the data's own, an ancestor or a descendant."""
        self.cfg, self.data, self.vocabulary = cfg, data, framing.vocabulary
        self.selection = Selection(
            data,
            cfg.source_lang,
            cfg.target_lang,
            names=cfg.corpora.split(",") if cfg.corpora else (),
            rates=noise_rates(cfg),
            max_source=source_positions,
            max_target=target_positions - PROMPT,  # for a UniLM, [SOS] and [EOS]
            table=table,
            framing=framing,
        )
        self.whole_targets = replace(self.selection, max_target=UNLIMITED)
        self.dataset = partial(dataset_type, framing=framing, max_target=self.selection.max_target)

    @property
    def weights(self) -> dict[str, float]:
        if not self.cfg.objectives:
            raise InputError(
                f"--objectives is missing; choose from {', '.join(self.selection.table)}"
            )
        if self.cfg.objectives == "auto":
            return self._available_weights()
        return parse_weights(self.cfg.objectives, self.selection.table)

    def routes(self) -> list[Route]:
        """What a training run with these flags learns."""
        found = (self.selection.routes(name, self.cfg.train_subset) for name in self.weights)
        return list(dict.fromkeys(route for routes in found for _, route in routes))

    def training(self, split: str) -> ScheduleDataset:
        cfg, selection = self.cfg, self.selection
        streams = []
        for objective in self.weights:
            if not (found := selection.streams(objective, split)):
                raise selection.missing([objective], split)
            if cfg.max_pairs and (objective == "cls" or "cls" not in self.weights):
                found = [replace(stream, limit=cfg.max_pairs) for stream in found]
            streams += found
        self._check(streams, split)
        mixture = Mixture(streams, self.weights, cfg.corpus_temperature, cfg.epoch_size, cfg.seed)
        for stream, quota in zip(streams, mixture.quotas, strict=True):
            logger.info(f"{split}: {stream}: {quota:,} of {len(stream):,} examples an epoch")
        return self.dataset(mixture, seed=cfg.seed, by_length=True)

    def validation(self, split: str) -> ScheduleDataset:
        """The noise is the same in every run, so that losses can be compared."""
        streams, named = [], self.cfg.valid_objectives
        objectives = parse_weights(named, self.selection.table) if named else self.weights
        for name in objectives:
            is_reference = self.selection.table[name].generates
            streams += (self.whole_targets if is_reference else self.selection).streams(name, split)
        if not streams:
            raise self.selection.missing(objectives, split)
        if limit := self.cfg.max_valid_examples:
            streams = [replace(stream, limit=limit) for stream in streams]
        self._check(streams, split)
        return self.dataset(Schedule(streams), seed=0, by_length=True)

    def generation(self, split: str, route: Route) -> ScheduleDataset:
        """One corpus, whole and in order, so that ids are the line numbers of its files."""
        selection = replace(self.whole_targets, source_lang=route.source, target_lang=route.target)
        streams = selection.streams(route.objective, split, keep_empty=True)
        if not streams:
            raise selection.missing([route.objective], split)
        if len(streams) > 1:
            folders = ", ".join(str(stream.corpus.folder) for stream in streams)
            raise InputError(f"{folders} each have a {split} split; name one with --corpora")
        self._check(streams, split)
        return self.dataset(Schedule(streams), seed=0, by_length=False)

    def _available_weights(self) -> dict[str, float]:
        """The objectives of pre-training that have a corpus, or else cls."""
        table, split = self.selection.table, self.cfg.train_subset
        found = [
            name for name in table if name != "cls" and any(self.selection.routes(name, split))
        ]
        return {name: table[name].weight for name in found or ["cls"]}

    def _check(self, streams: Sequence[Stream], split: str) -> None:
        for corpus in dict.fromkeys(stream.corpus for stream in streams):
            for lang in corpus.langs:
                self.vocabulary.resolve_language(lang)
            integrity.verify(corpus, split, self.data.vocabulary)
        for stream in streams:
            counts = stream.count_truncated()
            for side, count, room in zip(("sources", "targets"), counts, stream.room, strict=True):
                if count:
                    logger.log(
                        logging.WARNING if count > FEW_TRUNCATED * len(stream) else logging.INFO,
                        f"{split}: {stream}: {count:,} of {len(stream):,} {side} are truncated "
                        f"to their first {room} tokens",
                    )
