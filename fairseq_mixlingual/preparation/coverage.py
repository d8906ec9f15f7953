"""How much of the text a fixed vocabulary cannot spell. It would be lost without a trace."""

import logging
from itertools import islice

from fairseq_mixlingual.databin.corpus import Corpus
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.preparation.manifest import Manifest
from fairseq_mixlingual.text.languages import english_name
from fairseq_mixlingual.vocabulary.vocabulary import Tokens, Vocabulary

logger = logging.getLogger(__name__)

WARNED_SHARE, REFUSED_SHARE = 0.02, 0.05  # of the tokens
SAMPLE_BATCHES = 2
SHARD_SAMPLE = 1_000_000  # tokens
ADVICE = (
    "a T5, mT5 or mBART gains the pieces of the training text that a new data-bin lists, "
    "so start from one, such as google/mt5-small, with training text in this language"
)


def check_first_rows(manifest: Manifest, vocabulary: Vocabulary) -> None:
    """Refuse a language that a public tokenizer lacks, before any long work."""
    if not vocabulary.conventions:  # a BERT, to which the advice does not apply
        return
    for entry in manifest.entries:
        for source in entry.sources.values():
            batches = list(islice(source.batches(), SAMPLE_BATCHES))
            for side, lang in enumerate(entry.langs):
                ids, _ = vocabulary.encode_batch(
                    [row[side] for _, rows in batches for row in rows], lang
                )
                if (share := unknown_share(ids, vocabulary)) > REFUSED_SHARE:
                    files = batches[0][0]
                    raise InputError(
                        f"{files[min(side, len(files) - 1)]}: {_too_many(share, lang)}; {ADVICE}"
                    )


def check_shards(corpus: Corpus, vocabulary: Vocabulary) -> None:
    """The same for all of a corpus. A BERT's vocabulary only ever gets a warning."""
    for split in corpus.splits:
        for lang, shard in zip(corpus.langs, corpus.open(split), strict=True):
            share = unknown_share(shard.ids[:: 1 + len(shard.ids) // SHARD_SAMPLE], vocabulary)
            if share > REFUSED_SHARE and split == "train" and vocabulary.conventions:
                raise InputError(f"{corpus}: {_too_many(share, lang)}; {ADVICE}")
            if share > WARNED_SHARE:
                model = "model" if vocabulary.conventions else "BERT"
                logger.warning(
                    f"warning: {corpus}, {split}: {share:.0%} of its {lang} tokens are unknown to "
                    f"this {model}, and are lost; choose a `vocabulary` that covers the language"
                )


def unknown_share(ids: Tokens, vocabulary: Vocabulary) -> float:
    return float((ids == vocabulary.unk).sum() / max(1, (ids != vocabulary.eos).sum()))


def _too_many(share: float, lang: str) -> str:
    return (
        f"{share:.0%} of its {english_name(lang)} tokens are unknown to this model's tokenizer, "
        "which turns them into <unk>"
    )
