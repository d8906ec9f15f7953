"""What a run's time and text can teach, said before it starts. The figures are rough."""

import logging
import math
from dataclasses import dataclass
from typing import NamedTuple

from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.text.languages import match_language
from fairseq_mixlingual.training.corpora import Corpora
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

logger = logging.getLogger(__name__)


class Need(NamedTuple):
    """The least with which such a start has given summaries that say anything of their articles."""

    model: str
    examples: int  # to train on, with repeats
    texts: int  # different ones


KNOWN_LANGUAGES = Need("a model that knows both languages", 500, 0)
NEW_SCRIPT = Need("a model that has to learn a new script", 50_000, 5_000)
FROM_SCRATCH = Need("a model from scratch", 200_000, 5_000)
NEW_SHARE = 0.2  # of a language's tokens; with more new ones, the model does not know its script


def need_of(corpora: Corpora, start: Checkpoint | None, vocabulary: Vocabulary | None) -> Need:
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


@dataclass(frozen=True)
class Budget:
    minutes: float
    examples: float  # that there is time for
    pairs: int
    texts: int  # with all further text
    need: Need

    @property
    def needed_minutes(self) -> int:
        """With one significant digit."""
        minutes = math.ceil(self.minutes * self.need.examples / self.examples)
        unit = 10 ** (len(str(minutes)) - 1)
        return math.ceil(minutes / unit) * unit

    @property
    def shortfall(self) -> str | None:
        """A sentence on what is too little, and one with the remedy."""
        need, time = self.need, f"--minutes {self.needed_minutes}"
        other = "start --from a model that knows both languages"
        if self.texts < need.texts:
            return (
                f"{self.texts:,} texts are too few for {need.model}, which needs about "
                f"{need.texts:,}. Add translated sentences with --parallel and train with {time}, "
                f"or {other}."
            )
        if self.examples < need.examples:
            return (
                f"There is time for about {_rounded(self.examples):,} examples, but {need.model} "
                f"needs about {need.examples:,}. Train with {time}"
                + ("." if need is KNOWN_LANGUAGES else f", or {other}.")
            )
        return None

    def announce(self) -> None:
        if self.examples < self.pairs:
            logger.info(
                f"there is time for about {_rounded(self.examples):,} of the {self.pairs:,} pairs, "
                "so it trains on fewer of them, and shortens none"
            )
        if self.shortfall:
            logger.warning(f"warning: this is unlikely to give a useful model. {self.shortfall}")


def _rounded(count: float) -> int:
    return max(1, int(float(f"{count:.1g}")))
