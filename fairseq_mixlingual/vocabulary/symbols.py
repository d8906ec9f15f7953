"""The control symbols. They come first in a vocabulary, and no typed text encodes to them."""

from collections.abc import Sequence
from typing import NamedTuple

BOS, PAD, EOS, UNK = FAIRSEQ_SPECIALS = ("<s>", "<pad>", "</s>", "<unk>")  # ids 0 to 3
MASK = "<mask>"
SENTINELS = tuple(f"<x{number}>" for number in range(100))
TASK_TAGS = (
    *("<mlm>", "<dae>", "<ms>", "<cmlm>", "<mt>", "<cls>"),
    *(f"<task_{number}>" for number in range(6, 16)),  # spare, for later objectives
)
SPARE_LANGUAGES = 32


class ControlSymbols(NamedTuple):
    """What a vocabulary calls the symbols that every model needs."""

    bos: str = BOS
    pad: str = PAD
    eos: str = EOS
    unk: str = UNK
    mask: str = MASK
    sentinels: Sequence[str] = SENTINELS


def language_tag(slot: int) -> str:
    """Tags are numbered, since Malay (ms) and Maltese (mt) would collide with task tags."""
    return f"<lang_{slot}>"


def control_symbols(languages: int) -> list[str]:
    """The symbols that follow fairseq's four in a new vocabulary for so many languages."""
    tags = [language_tag(slot) for slot in range(languages + SPARE_LANGUAGES)]
    return [MASK, *TASK_TAGS, *tags, *SENTINELS]
