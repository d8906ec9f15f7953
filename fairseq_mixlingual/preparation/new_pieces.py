"""The pieces that a public tokenizer needs for a corpus: from one letter to a whole script.

Only training text is read, without its leaks, so no valid or test text chooses a piece.
"""

import io
import logging
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from fairseq_mixlingual.preparation.alignment import align
from fairseq_mixlingual.preparation.coverage import REFUSED_SHARE, unknown_share
from fairseq_mixlingual.preparation.plan import SEED, Plan
from fairseq_mixlingual.preparation.segmenter import suitable_size
from fairseq_mixlingual.vocabulary.added_pieces import (
    STAND_INS,
    AddedPieces,
    NewPiece,
    can_extend,
    is_normalized_away,
)
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary, normalize

logger = logging.getLogger(__name__)

MAX_ROWS, MAX_CHARACTERS, MAX_NEW_PIECES = 50_000, 500, 20_000
JUDGED_ROWS = 1000
RARE_SCORE = -13.0  # the log-probability of a single character, about that of T5's rarest pieces
MAX_CELLS = 50_000_000  # a new piece with an old one; aligning them takes about 2 GB
SHARPNESS, MOST_TRANSLATIONS = 2, 8  # the power of its count by which a translation is weighed

Pair = tuple[str, str | None]  # a text in a script that it lacks, and the same in one that it has


def with_pieces_for(old: Vocabulary, plans: list[Plan]) -> Vocabulary:
    """One that can spell all of the training text, or cannot be extended, stays as it is."""
    if not (old.public_tokenizer and can_extend(old.public_tokenizer)):
        return old
    characters: set[str] = set()
    parallel: list[Pair] = []
    others: list[Pair] = []
    rng = np.random.default_rng(SEED)
    for plan in (each for each in plans if "train" in each.rows):
        rate, sample = MAX_ROWS / max(1, plan.counts["train"]), []
        for _, rows in plan.read("train", ["train"], "reading the characters of"):
            characters.update("".join(text for row in rows for text in row))
            drawn = (
                row for row, draw in zip(rows, rng.random(len(rows)), strict=True) if draw < rate
            )
            sample += [tuple(text[: 2 * MAX_CHARACTERS] for text in row) for row in drawn]
        sample = [sample[number] for number in rng.permutation(len(sample))]
        (parallel if plan.entry.kind == "parallel" else others).extend(_unspelt(plan, sample, old))

    # Translations come first, since they show best what a new piece means.
    pairs = [each[n] for each in (parallel, others) for n in rng.permutation(len(each))][:MAX_ROWS]
    scores = _learnt_pieces([text for text, _ in pairs], old) if pairs else {}
    scores = dict.fromkeys(_lacking(characters, old), RARE_SCORE) | scores
    if not scores:
        return old
    pieces = {piece: NewPiece(score, _look_alikes(piece, old)) for piece, score in scores.items()}
    if translated := [(text, other) for text, other in pairs[: len(parallel) or None] if other]:
        draft = old.with_segmenter(AddedPieces.of(pieces))
        for piece, like in _translations(translated, draft, len(old)).items():
            if not (len(piece) == 1 and is_normalized_away(piece)):
                pieces[piece] = pieces[piece]._replace(like=like)
    shown = " ".join(piece for piece in pieces if piece.isprintable())
    logger.info(f"the tokenizer gains {len(pieces):,} pieces for this text, such as {shown[:40]}")
    return old.with_segmenter(AddedPieces.of(pieces))


def _unspelt(plan: Plan, rows: list[tuple[str, ...]], vocabulary: Vocabulary) -> Iterator[Pair]:
    """The sides that are in a script which the vocabulary lacks."""
    is_unspelt = []
    for side, lang in enumerate(plan.entry.langs):
        ids, _ = vocabulary.encode_batch([row[side] for row in rows[:JUDGED_ROWS]], lang)
        is_unspelt.append(unknown_share(ids, vocabulary) > REFUSED_SHARE)
    for side in np.flatnonzero(is_unspelt).tolist():
        for row in rows:
            other = None if all(is_unspelt) else normalize(row[1 - side])
            if plan.entry.kind != "parallel" or max(map(len, row)) <= MAX_CHARACTERS:
                yield normalize(row[side]), other


def _lacking(characters: set[str], vocabulary: Vocabulary) -> list[str]:
    """Each character, as the tokenizer's normalizer leaves it, that has no piece."""
    assert vocabulary.public_tokenizer
    kept = sorted(filter(is_normalized_away, characters), key=_usefulness)[: len(STAND_INS)]
    normal = {each for one in characters - set(kept) for each in unicodedata.normalize("NFKC", one)}
    # A letter and its accent may have been stored apart.
    marks = [each for each in normal if unicodedata.combining(each)]
    letters = [each for each in normal if each.isalpha()] if 0 < len(marks) <= 20 else []
    composed = (unicodedata.normalize("NFC", a + b) for a in letters[:200] for b in marks)
    listed = sorted(normal | {each for each in composed if len(each) == 1})
    ids = vocabulary.public_tokenizer.encode(listed)
    unknown = [each for each, own in zip(listed, ids, strict=True) if vocabulary.unk in own]
    return [each for each in kept + unknown if each not in vocabulary and not each.isspace()]


def _usefulness(character: str) -> tuple[bool, bool, str]:
    return character not in "，：；！？（）", character > "\u2000", character


def _learnt_pieces(texts: list[str], vocabulary: Vocabulary) -> dict[str, float]:
    """Pieces with their log-probabilities.

    Each has a character that the vocabulary lacks, so text that it could spell is split as before.
    """
    text, model = "".join(texts), io.BytesIO()
    size = min(suitable_size(len(text.encode())), MAX_NEW_PIECES)
    SentencePieceTrainer.train(
        sentence_iterator=iter(texts),
        model_writer=model,
        vocab_size=max(size, 2 * len(set(text))),
        hard_vocab_limit=False,
        character_coverage=1.0,
        add_dummy_prefix=False,  # or Chinese would get each word twice
        num_threads=1,
        minloglevel=2,
    )
    learnt = SentencePieceProcessor(model_proto=model.getvalue())
    scores = {learnt.id_to_piece(n): learnt.get_score(n) for n in range(3, len(learnt))}
    known = {character for character in set("".join(scores)) if character in vocabulary}
    return {
        piece: score
        for piece, score in scores.items()
        if not known.issuperset(piece) and piece not in vocabulary
    }


def _look_alikes(piece: str, vocabulary: Vocabulary) -> dict[str, float]:
    """The model has written <unk> in this piece's place, and knows its plain form: A for Ä."""
    unknown = vocabulary.symbols[vocabulary.unk]
    if len(piece) == 1 and is_normalized_away(piece):
        plain = [each for each in unicodedata.normalize("NFKC", piece) if each in vocabulary]
        return dict.fromkeys(plain or [unknown], 1.0)
    forms = piece.swapcase(), unicodedata.normalize("NFD", piece)[0]
    plain = [each for each in forms if each in vocabulary]
    return {unknown: 1.0, **{each: 1 / len(plain) for each in plain}}


def _translations(
    pairs: list[tuple[str, str]], vocabulary: Vocabulary, first: int
) -> dict[str, dict[str, float]]:
    """For each piece from the id `first` on, the old pieces that it is aligned with most often."""
    assert vocabulary.public_tokenizer
    sources, targets = map(vocabulary.public_tokenizer.encode, zip(*pairs, strict=True))
    encoded = [(np.array(a, int), np.array(b, int)) for a, b in zip(sources, targets, strict=True)]
    cells = np.cumsum([(len(source) + 1) * len(target) for source, target in encoded])
    links = align(encoded[: np.searchsorted(cells, MAX_CELLS, "right")], len(vocabulary))
    kept = (links.sources >= first) & (links.targets < first) & vocabulary.is_text[links.targets]
    new, old, counts = (each[kept] for each in (links.sources, links.targets, links.counts))
    order = np.lexsort((-counts, new))
    ranks = np.arange(len(order)) - new[order].searchsorted(new[order])
    best = order[ranks < MOST_TRANSLATIONS]

    weights: dict[str, Counter[str]] = defaultdict(Counter)
    names = vocabulary.symbols
    for piece, other, count in zip(new[best], old[best], counts[best].tolist(), strict=True):
        weights[names[piece]][names[other]] = count**SHARPNESS
    return {
        piece: {other: round(weight / like.total(), 3) for other, weight in like.items()}
        for piece, like in weights.items()
        if like.total()
    }
