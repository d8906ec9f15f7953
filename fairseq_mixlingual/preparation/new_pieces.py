"""The pieces that a public tokenizer needs for a corpus: from one letter to a whole script.

Only training text is read, without its leaks, so no valid or test text chooses a piece.
"""

import io
import logging
import math
import unicodedata
from collections import Counter
from collections.abc import Iterator

import numpy as np
import regex
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from fairseq_mixlingual.preparation.coverage import REFUSED_SHARE, unknown_share
from fairseq_mixlingual.preparation.meanings import Pair, translations_of_pieces
from fairseq_mixlingual.preparation.plan import SEED, Plan
from fairseq_mixlingual.preparation.segmenter import suitable_size
from fairseq_mixlingual.preparation.source import Row
from fairseq_mixlingual.text.frequencies import word_frequencies
from fairseq_mixlingual.text.words import is_unspaced
from fairseq_mixlingual.vocabulary.added_pieces import (
    HAN_AND_KANA,
    LATIN_WORD,
    STAND_INS,
    AddedPieces,
    NewPiece,
    WordStarts,
    can_extend,
    is_normalized_away,
)
from fairseq_mixlingual.vocabulary.segmenters import WORD_START
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary, normalize

logger = logging.getLogger(__name__)

MAX_ROWS, MAX_CHARACTERS, MAX_NEW_PIECES = 50_000, 500, 20_000
JUDGED_ROWS = 1000
RARE_SCORE = -13.0  # the log-probability of a single character, about that of T5's rarest pieces
MAX_WORDS, LONGEST_WORD = 13_000, 6  # each word makes the output layer slower


def with_pieces_for(old: Vocabulary, plans: list[Plan]) -> Vocabulary:
    """One that can spell all of the training text, or cannot be extended, stays as it is."""
    if not (old.public_tokenizer and can_extend(old.public_tokenizer)):
        return old
    characters: set[str] = set()
    found: dict[str, list[Pair]] = {"dictionary": [], "parallel": [], "other": []}
    rng = np.random.default_rng(SEED)
    for plan in (each for each in plans if "train" in each.rows):
        if plan.entry.is_dictionary:
            sample = list(plan.texts("train"))
            characters.update("".join(text for row in sample for text in row))
            found["dictionary"] += _unspelt(plan, sample, old)
        else:
            sample = _sample(plan, rng, characters)
            kind = "parallel" if plan.entry.kind == "parallel" else "other"
            found[kind] += _unspelt(plan, sample, old)

    # Translations come first, since they show best what a new piece means.
    entries, parallel, others = found.values()
    pairs = [each[n] for each in (parallel, others) for n in rng.permutation(len(each))][:MAX_ROWS]
    texts = [pair.text for pair in pairs]
    if entries and is_unspaced(entries[0].lang):
        scores = _words(entries, texts, old)
    else:
        texts += [entry.text for entry in entries]
        scores = _learnt_pieces(texts, old) if texts else {}
    scores = dict.fromkeys(_lacking(characters, old), RARE_SCORE) | scores
    if not scores:
        return old

    pieces = {piece: NewPiece(score, _look_alikes(piece, old)) for piece, score in scores.items()}
    if _runs_into_latin_words(texts):
        old = old.with_segmenter(WordStarts.of())
    draft = old.with_segmenter(AddedPieces.of(pieces))
    translated = [pair for pair in pairs[: len(parallel) or None] if pair.other]
    for piece, like in translations_of_pieces(translated, entries, draft, len(old)).items():
        if not (len(piece) == 1 and is_normalized_away(piece)):
            pieces[piece] = pieces[piece]._replace(like=like)
    shown = " ".join(piece for piece in pieces if piece.isprintable())
    logger.info(f"the tokenizer gains {len(pieces):,} pieces for this text, such as {shown[:40]}")
    return old.with_segmenter(AddedPieces.of(pieces))


def _sample(plan: Plan, rng: np.random.Generator, characters: set[str]) -> list[Row]:
    """Some of its training rows, shuffled. `characters` gains those of all of them."""
    rate, sample = MAX_ROWS / max(1, plan.counts["train"]), []
    for _, rows in plan.read("train", ["train"], "reading the characters of"):
        characters.update("".join(text for row in rows for text in row))
        drawn = (row for row, draw in zip(rows, rng.random(len(rows)), strict=True) if draw < rate)
        sample += [tuple(text[: 2 * MAX_CHARACTERS] for text in row) for row in drawn]
    return [sample[number] for number in rng.permutation(len(sample))]


def _runs_into_latin_words(texts: list[str]) -> bool:
    """Whether this is Chinese or Japanese that mostly has no space before a Latin word."""
    gaps = Counter(regex.findall(f"{HAN_AND_KANA}( ?){LATIN_WORD}", "\n".join(texts)))
    return gaps[""] > gaps[" "]


def _words(entries: list[Pair], texts: list[str], vocabulary: Vocabulary) -> dict[str, float]:
    """For a script without spaces, a dictionary's commonest words, with their log-probabilities.

    Learnt pieces would cut across its words, and so mean nothing that the model knows.
    """
    known = word_frequencies(entries[0].lang)
    words = dict.fromkeys(entry.text for entry in entries if " " not in entry.text)
    longest, text = min(LONGEST_WORD, max(map(len, words), default=0)), "\n".join(texts)
    counts: Counter[str] = Counter()
    for size in range(2, longest + 1):
        spans = (text[start : start + size] for start in range(len(text)))
        counts.update(span for span in spans if span in words)
    shares = {
        word: (known.get(word, 0) + counts[word] / max(1, len(text))) / 2
        for word in words
        if not all(character in vocabulary for character in word)
        if unicodedata.normalize("NFKC", word) == word
    }
    # Each word that the model has as one piece needs a way to be written, however rare that is.
    usual: dict[str, str] = {}
    for entry in sorted(entries, key=lambda entry: -shares.get(entry.text, 0)):
        if f"{WORD_START}{entry.other}" in vocabulary:
            usual.setdefault(entry.other or "", entry.text)
    needed = set(usual.values())
    longer = [word for word in shares if len(word) > 1]
    longer.sort(key=lambda word: (word not in needed, -shares[word]))
    kept = [*longer[:MAX_WORDS], *(word for word in shares if len(word) == 1)]
    return {word: round(max(RARE_SCORE, math.log(shares[word] or 1e-9)), 3) for word in kept}


def _unspelt(plan: Plan, rows: list[Row], vocabulary: Vocabulary) -> Iterator[Pair]:
    """The sides that are in a script which the vocabulary lacks."""
    is_unspelt = []
    for side, lang in enumerate(plan.entry.langs):
        ids, _ = vocabulary.encode_batch([row[side] for row in rows[:JUDGED_ROWS]], lang)
        is_unspelt.append(unknown_share(ids, vocabulary) > REFUSED_SHARE)
    for side in np.flatnonzero(is_unspelt).tolist():
        for row in rows:
            other = None if all(is_unspelt) else normalize(row[1 - side])
            if plan.entry.kind != "parallel" or max(map(len, row)) <= MAX_CHARACTERS:
                yield Pair(normalize(row[side]), plan.entry.langs[side], other)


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
