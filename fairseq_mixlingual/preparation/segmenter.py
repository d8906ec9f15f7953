"""Learning subword pieces from a sample of the training text."""

import io
import logging
import re
from collections.abc import Iterator, Sequence

import numpy as np
from sentencepiece import SentencePieceTrainer

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.preparation.plan import SEED, Plan
from fairseq_mixlingual.vocabulary.segmenters import WORD_START, SentencePieces
from fairseq_mixlingual.vocabulary.symbols import FAIRSEQ_SPECIALS
from fairseq_mixlingual.vocabulary.vocabulary import normalize

logger = logging.getLogger(__name__)

BYTES_A_PIECE = 100  # with less text for each piece, most pieces are too rare to be learnt
SAMPLE_BYTES = 24_000_000  # for all languages together; the trainer's memory grows with it
# SentencePiece skips a line of over 4,192 bytes, so texts are cut, at a space where there is one.
PASSAGE = re.compile(r".{1,1000}(?= |$)|.{1,1000}")
RESERVED = re.compile(f"[{WORD_START}\u2585]")  # it would skip a line with the second, too


def suitable_size(text_bytes: int) -> int:
    """The most pieces that so much text can teach."""
    return max(1000, round(text_bytes // BYTES_A_PIECE, -3))


def sample_text(plans: list[Plan], languages: Sequence[str]) -> list[str]:
    """About as many bytes of each language. One with little text is repeated."""
    available = dict.fromkeys(languages, 0.0)
    plans = [p for p in plans if "train" in p.rows and set(p.entry.langs) & set(languages)]
    for plan in plans:
        for lang, size in zip(plan.entry.langs, plan.scans["train"].text_bytes, strict=True):
            if lang in available:
                available[lang] += size * plan.rows["train"].mean()
    missing = " or ".join(lang for lang in languages if not available[lang])
    available = {lang: size for lang, size in available.items() if size}
    if not available:
        raise InputError(f"no corpus has `train` text in {missing} to learn pieces from; add one")
    if missing:
        logger.warning("warning: no corpus has `train` text in %s to learn pieces from", missing)
    share = min(SAMPLE_BYTES / len(available), max(available.values()))
    rates = {lang: share / size for lang, size in available.items()}
    rng = np.random.default_rng(SEED)
    return [passage for plan in plans for passage in _sample(plan, rates, rng)]


def _sample(plan: Plan, rates: dict[str, float], rng: np.random.Generator) -> Iterator[str]:
    for _, rows in plan.read("train", ["train"], "sampling"):
        for side, lang in enumerate(plan.entry.langs):
            copies = (rates.get(lang, 0) + rng.random(len(rows))).astype(int)
            for row in np.flatnonzero(copies).tolist():
                text = normalize(RESERVED.sub(" ", rows[row][side]))
                yield from PASSAGE.findall(text) * int(copies[row])


def train_segmenter(
    sample: list[str], languages: Sequence[str], size: int, controls: Sequence[str] = ()
) -> SentencePieces:
    """A BPE model of `size` pieces. It has fewer if the text runs out, more if its letters do."""
    logger.info("learning %s pieces for %s", f"{size:,}", ", ".join(languages))
    fixed = len(FAIRSEQ_SPECIALS) + len(controls) + 256
    try:
        model = _train(sample, max(size, fixed + 1), controls)
    except RuntimeError as error:
        needed = re.search(r"smaller than required_chars\. \d+ vs (\d+)", str(error))
        if not needed:
            raise InputError(f"SentencePiece cannot learn from this text: {error}") from None
        model = _train(sample, int(needed[1]), controls)
    return SentencePieces(tuple(languages), model)


def _train(sample: list[str], size: int, controls: Sequence[str]) -> bytes:
    model = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(sample),
        model_writer=model,
        model_type="bpe",
        vocab_size=size,
        hard_vocab_limit=False,
        bos_id=0,
        pad_id=1,
        eos_id=2,
        unk_id=3,
        control_symbols=list(controls),
        normalization_rule_name="identity",
        required_chars=WORD_START,  # however rare spaces are, since its bytes mean a typed one
        byte_fallback=True,
        split_digits=True,
        num_threads=1,  # the model records it, so any other choice would vary the hash
        minloglevel=2,
    )
    return model.getvalue()
