"""fairseq datasets: a schedule of training or test examples, and typed-in sources."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from fairseq.data import FairseqDataset
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor

from fairseq_mixlingual.mixture.schedule import Schedule
from fairseq_mixlingual.mixture.stream import Stream
from fairseq_mixlingual.models.padding import pad_rows
from fairseq_mixlingual.objectives.table import OBJECTIVES, Example
from fairseq_mixlingual.vocabulary.vocabulary import Tokens, Vocabulary

Sample = dict[str, Any]


@dataclass(frozen=True)
class Item:
    id: int
    objective: str
    example: Example


class ScheduleDataset(FairseqDataset):
    """An example depends only on the seed, the epoch and its index, so a run can be resumed."""

    def __init__(
        self,
        schedule: Schedule,
        vocabulary: Vocabulary,
        seed: int,
        by_length: bool,
        max_target: int,
    ) -> None:
        self.schedule, self.vocabulary = schedule, vocabulary
        self.seed, self.by_length, self.max_target = seed, by_length, max_target
        self.epoch = 0
        self.set_epoch(1)

    def set_epoch(self, epoch: int) -> None:
        if epoch == self.epoch:
            return
        self.epoch = epoch
        lines = self.schedule.lines(epoch)
        self._lines = np.concatenate(lines)
        self._streams = np.repeat(np.arange(len(lines)), [len(each) for each in lines])
        longest = [s.longest(each) for s, each in zip(self.schedule.streams, lines, strict=True)]
        self._source, self._target = np.concatenate(longest, axis=1)
        self.sizes = np.maximum(self._source + 1, self._target + 2)  # an end symbol; two tags

    def __len__(self) -> int:
        return len(self._lines)

    def __getitem__(self, index: int) -> Item:
        stream = self.schedule.streams[self._streams[index]]
        rng = np.random.default_rng([self.seed, self.epoch, 1 + int(index)])
        return self.item(int(index), stream, int(self._lines[index]), rng)

    def item(self, index: int, stream: Stream, line: int, rng: Generator) -> Item:
        return Item(index, stream.route.objective, stream.example(line, rng))

    def ordered_indices(self) -> NDArray[np.int64]:
        if not self.by_length:
            return np.arange(len(self))
        ties = np.random.default_rng([self.seed, self.epoch]).permutation(len(self))
        return np.lexsort([ties, self._source, self.sizes])

    def collater(self, items: Sequence[Item]) -> Sample:
        if not items:  # a rank with no batch left
            return {}
        vocabulary, pad = self.vocabulary, self.vocabulary.pad
        targets = [item.example.target.tokens for item in items]
        sample = {
            "id": torch.tensor([item.id for item in items]),
            "nsentences": len(items),
            "ntokens": sum(len(target) + 1 for target in targets),
            "net_input": _encoder_input([item.example.source for item in items], vocabulary),
            "target": pad_rows(targets, pad, before=[pad], after=[vocabulary.eos]),
            "objectives": [item.objective for item in items],
            "target_langs": [item.example.lang for item in items],
        }
        self.add_model_input(sample, items)
        return sample

    def add_model_input(self, sample: Sample, items: Sequence[Item]) -> None:
        """Add what the model needs in order to train."""
        raise NotImplementedError


class TaggedDataset(ScheduleDataset):
    """For the mixed-lingual model. With y the target text, a row of the decoder's tensors is

    prev_output_tokens   <task> <lang>  y1  y2  y3
    target               <pad>   y1     y2  y3  </s>
    """

    def add_model_input(self, sample: Sample, items: Sequence[Item]) -> None:
        vocabulary, pad = self.vocabulary, self.vocabulary.pad
        tags = [
            [
                vocabulary.index(OBJECTIVES[item.objective].tag),
                vocabulary.language_tag(item.example.lang),
            ]
            for item in items
        ]
        previous = pad_rows([item.example.target.tokens for item in items], pad, before=[pad, pad])
        previous[:, :2] = torch.tensor(tags)
        sample["net_input"]["prev_output_tokens"] = previous


class SourceDataset(FairseqDataset):
    """What a user types into fairseq-interactive."""

    def __init__(self, sources: Sequence[Tokens], vocabulary: Vocabulary) -> None:
        self.sources, self.vocabulary = sources, vocabulary
        self.sizes = np.array([len(source) + 1 for source in sources])

    def __len__(self) -> int:
        return len(self.sources)

    def __getitem__(self, index: int) -> int:
        return int(index)

    def collater(self, indices: Sequence[int]) -> Sample:
        sources = [self.sources[index] for index in indices]
        return {"id": torch.tensor(indices), "net_input": _encoder_input(sources, self.vocabulary)}


def _encoder_input(sources: Sequence[Tokens], vocabulary: Vocabulary) -> dict[str, Tensor]:
    return {
        "src_tokens": pad_rows(sources, vocabulary.pad, after=[vocabulary.eos]),
        "src_lengths": torch.tensor([len(source) + 1 for source in sources]),
    }
