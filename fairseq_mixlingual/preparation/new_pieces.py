"""Pieces for a language that a public tokenizer cannot spell, learnt from parallel text."""

import io
import tempfile
from pathlib import Path

import numpy as np
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from fairseq_mixlingual.preparation.coverage import REFUSED_SHARE, unknown_share
from fairseq_mixlingual.preparation.manifest import Manifest
from fairseq_mixlingual.preparation.pipeline import suitable_size
from fairseq_mixlingual.preparation.plan import SEED, Plan, plan_corpora
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary, normalize

MAX_PAIRS, MAX_CHARACTERS, MAX_NEW_PIECES = 50_000, 500, 20_000
JUDGED_PAIRS = 1000


def unspelt_pairs(manifest: Manifest, vocabulary: Vocabulary) -> list[tuple[str, str]]:
    """A shuffled sample of training pairs: a text that it cannot spell, and one that it can."""
    rng, pairs = np.random.default_rng(SEED), list[tuple[str, str]]()
    with tempfile.TemporaryDirectory() as folder:  # a plan leaves out leaks of valid and test text
        plans = plan_corpora(manifest, Path(folder), None)
        for plan in (each for each in plans if each.entry.kind == "parallel"):
            rows = _sample(plan, rng) if "train" in plan.rows else []
            unspelt = [
                _is_unspelt([row[side] for row in rows[:JUDGED_PAIRS]], lang, vocabulary)
                for side, lang in enumerate(plan.entry.langs)
            ]
            if unspelt[0] != unspelt[1]:
                pairs += rows if unspelt[0] else [(second, first) for first, second in rows]
    return [pairs[number] for number in rng.permutation(len(pairs))[:MAX_PAIRS]]


def learn_pieces(texts: list[str], vocabulary: Vocabulary) -> dict[str, float]:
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
    return {piece: score for piece, score in scores.items() if not known.issuperset(piece)}


def _sample(plan: Plan, rng: np.random.Generator) -> list[tuple[str, str]]:
    rate = MAX_PAIRS / max(1, plan.counts["train"])
    rows = [
        (normalize(first), normalize(second))
        for _, batch in plan.read("train", ["train"], "sampling")
        for (first, second), draw in zip(batch, rng.random(len(batch)), strict=True)
        if draw < rate and max(len(first), len(second)) <= MAX_CHARACTERS
    ]
    return [rows[number] for number in rng.permutation(len(rows))]


def _is_unspelt(texts: list[str], lang: str, vocabulary: Vocabulary) -> bool:
    return unknown_share(vocabulary.encode_batch(texts, lang)[0], vocabulary) > REFUSED_SHARE
