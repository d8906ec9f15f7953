"""Which of a public vocabulary's pieces a set of corpora needs."""

import unicodedata
from collections import Counter
from itertools import product

import numpy as np
from numpy.typing import NDArray

from fairseq_mixlingual.preparation.plan import Plan
from fairseq_mixlingual.vocabulary.framing import INSTRUCTIONS, Route, instruction
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

SCRIPT_SHARE = 0.001  # of the letters; a rarer script is only quoted, and keeps what it uses


def needed_pieces(plans: list[Plan], vocabulary: Vocabulary) -> NDArray[np.bool_]:
    """For each id, whether to keep it.

    Only training text is read. Beside its pieces and those of the instructions, every single
    character of its scripts stays, so that a new word is spelt out and not lost.
    """
    needed = np.zeros(len(vocabulary), bool)
    letters: Counter[str] = Counter()
    for plan in (each for each in plans if "train" in each.rows):
        for _, rows in plan.read("train", ["train"], "reading the pieces of"):
            for texts, lang in zip(zip(*rows, strict=True), plan.entry.langs, strict=True):
                needed[vocabulary.encode_batch(texts, lang)[0]] = True
                letters.update("".join(texts))
    if own := vocabulary.conventions:
        languages = {*(lang for plan in plans for lang in plan.entry.langs), *vocabulary.languages}
        for route in map(Route._make, product(INSTRUCTIONS, languages, languages)):
            needed[vocabulary.encode(instruction(route) + own.joint.strip(" "), route.source)] = (
                True
            )

    scripts: Counter[str | None] = Counter()
    for letter, count in letters.items():
        scripts[_script(letter)] += count
    kept = {None, *(name for name, n in scripts.items() if n >= SCRIPT_SHARE * scripts.total())}
    for index, spelling in enumerate(vocabulary.spellings):
        text = spelling.decode(errors="ignore").removeprefix(" ")
        whole = len(text.encode()) == len(spelling.removeprefix(b" "))
        needed[index] |= len(spelling) == 1 or (whole and len(text) == 1 and _script(text) in kept)
    return needed


def _script(character: str) -> str | None:
    """A letter's Unicode name starts with its script, as in CJK UNIFIED IDEOGRAPH-4E00."""
    return unicodedata.name(character, "").partition(" ")[0] if character.isalpha() else None
