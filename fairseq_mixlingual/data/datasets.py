"""fairseq datasets: a schedule of training or test examples, and typed-in sources."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from fairseq.data import FairseqDataset
from numpy.typing import NDArray
from torch import Tensor

from fairseq_mixlingual.data.batching import pad_rows
from fairseq_mixlingual.mixture.schedule import Schedule
from fairseq_mixlingual.objectives.table import OBJECTIVES, Example
from fairseq_mixlingual.store.vocabulary import Tokens, Vocabulary

Sample = dict[str, Any]


class Item(NamedTuple):
    id: int
    objective: str
    example: Example


class ScheduleDataset(FairseqDataset):
    """An example depends only on the seed, the epoch and its index, so a run can be resumed."""

    def __init__(
        self, schedule: Schedule, vocabulary: Vocabulary, seed: int, by_length: bool
    ) -> None:
        self.schedule, self.vocabulary = schedule, vocabulary
        self.seed, self.by_length = seed, by_length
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
        return Item(int(index), stream.route.objective, stream.example(self._lines[index], rng))

    def ordered_indices(self) -> NDArray[np.int64]:
        if not self.by_length:
            return np.arange(len(self))
        ties = np.random.default_rng([self.seed, self.epoch]).permutation(len(self))
        return np.lexsort([ties, self._source, self.sizes])

    def collater(self, items: Sequence[Item]) -> Sample:
        """With y the target text, a row of the decoder's tensors is

        prev_output_tokens   <task> <lang>  y1  y2  y3
        target               <pad>   y1     y2  y3  </s>
        """
        if not items:  # a rank with no batch left
            return {}
        vocabulary, pad = self.vocabulary, self.vocabulary.pad
        sources, targets = zip(*(item.example for item in items), strict=True)
        texts = [target.tokens for target in targets]
        previous = pad_rows(texts, pad, before=[pad, pad])
        previous[:, 0] = torch.tensor(
            [vocabulary.index(OBJECTIVES[i.objective].tag) for i in items]
        )
        previous[:, 1] = torch.tensor([vocabulary.language_tag(each.lang) for each in targets])
        return {
            "id": torch.tensor([item.id for item in items]),
            "nsentences": len(items),
            "ntokens": sum(len(text) + 1 for text in texts),
            "net_input": {**_encoder_input(sources, vocabulary), "prev_output_tokens": previous},
            "target": pad_rows(texts, pad, before=[pad], after=[vocabulary.eos]),
            "objectives": [item.objective for item in items],
            "target_langs": [target.lang for target in targets],
        }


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
