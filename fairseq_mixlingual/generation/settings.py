"""The settings of a search. Exported models use them too, so this module does not import torch."""

import math
from dataclasses import dataclass

from fairseq_mixlingual.errors import InputError

DEFAULT_MAX_LEN = 200


@dataclass(frozen=True)
class SearchSettings:
    """Lengths count pieces of text: no tags, and no end symbol."""

    beam: int = 6
    min_len: int = 1
    max_len: int = DEFAULT_MAX_LEN
    max_len_per_source_token: float = 0.0
    lenpen: float = 1.0
    no_repeat_ngram_size: int = 0
    temperature: float = 1.0
    length_offset: int = 0  # see `penalty`

    def __post_init__(self) -> None:
        least = {"beam": 1, "min_len": 0, "max_len": 0, "no_repeat_ngram_size": 0}
        for name, bound in least.items():
            if getattr(self, name) < bound:
                raise InputError(f"{name} must be at least {bound}, not {getattr(self, name)}")
        if self.min_len > self.max_len and not self.max_len_per_source_token:
            raise InputError(f"min_len {self.min_len} is over max_len {self.max_len}")
        if not (self.temperature > 0 and math.isfinite(self.lenpen)):
            raise InputError("temperature must be above 0, and lenpen a finite number")

    def penalty(self, length: int) -> float:
        """What a log-probability is divided by: fairseq's at offset 0, and UniLM's at 5."""
        return ((self.length_offset + length) / (self.length_offset + 1)) ** self.lenpen


MIXLINGUAL_SEARCH = SearchSettings()
UNILM_SEARCH = SearchSettings(beam=5, no_repeat_ngram_size=3, length_offset=5)
