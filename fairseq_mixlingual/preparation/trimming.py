"""Which of a public vocabulary's pieces a set of corpora needs."""

import unicodedata
from collections import Counter
from itertools import product

import numpy as np
from numpy.typing import NDArray

from fairseq_mixlingual.files.progress import line_counter
from fairseq_mixlingual.preparation.manifest import Manifest
from fairseq_mixlingual.vocabulary.framing import INSTRUCTIONS, Route, instruction
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

SCRIPT_SHARE = 0.001  # of the letters; a rarer script is only quoted, and keeps what it uses


def needed_pieces(manifest: Manifest, vocabulary: Vocabulary) -> NDArray[np.bool_]:
    """For each id, whether to keep it.

    Beside the pieces of the text and of the instructions, every single character of the text's
    scripts stays, so that a new word is spelt out and not lost.
    """
    needed = np.zeros(len(vocabulary), bool)
    letters: Counter[str] = Counter()
    for entry in manifest.entries:
        with line_counter(f"reading {entry}") as bar:
            for _, rows in (each for source in entry.sources.values() for each in source.batches()):
                for texts, lang in zip(zip(*rows, strict=True), entry.langs, strict=True):
                    needed[vocabulary.encode_batch(texts, lang)[0]] = True
                    letters.update("".join(texts))
                bar.update(len(rows))
    if own := vocabulary.conventions:
        languages = {*manifest.languages, *vocabulary.languages}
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
