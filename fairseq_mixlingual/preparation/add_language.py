"""Growing a vocabulary by languages."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.preparation.coverage import check_first_rows
from fairseq_mixlingual.preparation.manifest import MAX_PIECES, Manifest
from fairseq_mixlingual.preparation.new_pieces import with_pieces_for
from fairseq_mixlingual.preparation.plan import plan_corpora
from fairseq_mixlingual.preparation.segmenter import sample_text, train_segmenter
from fairseq_mixlingual.text.languages import match_language
from fairseq_mixlingual.vocabulary.public_tokenizers import AddedSymbols
from fairseq_mixlingual.vocabulary.symbols import SPARE_LANGUAGES, control_symbols, language_tag
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary


def respelled(manifest: Manifest, vocabulary: Vocabulary) -> Manifest:
    """The manifest with the vocabulary's own code for each language that it knows."""
    unclaimed = [lang for lang in vocabulary.languages if lang not in manifest.languages]
    codes = {lang: lang for lang in manifest.languages}
    for lang in manifest.languages:  # beside pt, pt_BR is a language of its own
        if lang not in vocabulary.languages and (known := match_language(lang, unclaimed)):
            codes[lang] = known
            unclaimed.remove(known)
    entries = [
        replace(each, langs=tuple(map(codes.__getitem__, each.langs))) for each in manifest.entries
    ]
    return replace(manifest, languages=list(codes.values()), entries=entries)


def with_language(
    old: Vocabulary,
    manifest: Manifest,
    data_bin: Path,
    lang: str,
    size: int | None,
    processes: int | None,
) -> Vocabulary:
    """The data-bin's vocabulary, followed by pieces from the manifest's training text in `lang`."""
    if size and size > MAX_PIECES:
        raise InputError(f"--pieces {size} is over the limit of {MAX_PIECES:,}; ask for fewer")
    manifest = respelled(manifest, old)
    listed = match_language(lang, manifest.languages)
    if listed in old.languages or (not listed and match_language(lang, old.languages)):
        raise InputError(
            f"{data_bin} knows {lang} already; to add corpora in it, list them in "
            f"{manifest.path} and run `mixlingual prepare`"
        )
    if old.languages and not old.conventions and language_tag(len(old.languages)) not in old:
        raise InputError(
            f"{data_bin} has used all {SPARE_LANGUAGES} of its spare language tags; "
            "prepare a new folder from a manifest with every language"
        )
    if not listed:
        raise InputError(f"{manifest.path}: add {lang} to `languages`, and its text to `corpora`")
    if size and not old.segmenters[0].lossless:
        model = "BERT" if old.wordpieces else "public model"
        raise InputError(f"{data_bin} has a {model}'s vocabulary, which is fixed; drop --pieces")
    if old.public_tokenizer:
        new = with_symbols_for(old, [*old.languages, listed])
        plans = plan_corpora(manifest, data_bin, processes)
        new = with_pieces_for(new, [plan for plan in plans if listed in plan.entry.langs])
        check_first_rows(manifest, new)
        return new
    if old.wordpieces:  # BERT has no rows for new pieces, so the language gets only its tag
        return old.with_segmenter(replace(old.wordpieces, languages=(listed,)))
    sample = sample_text(plan_corpora(manifest, data_bin, processes), [listed])
    size = size or old.sizes[0] // len(old.segmenters[0].languages)
    return old.with_segmenter(train_segmenter(sample, [listed], size))


def with_symbols_for(old: Vocabulary, languages: Sequence[str]) -> Vocabulary:
    """A public tokenizer's vocabulary, with all that training on these languages needs."""
    new = [lang for lang in languages if lang not in old.languages]
    needed = [old.controls.mask, *old.controls.sentinels]
    if not old.conventions:  # an encoder's tokenizer, for one of our own networks
        needed += control_symbols(len(new)) if language_tag(0) not in old else []
    elif old.conventions.uses_codes:
        needed += map(old.conventions.code, languages)
    missing = [symbol for symbol in dict.fromkeys(needed) if symbol not in old]
    return old.with_segmenter(AddedSymbols.of(new, missing)) if new or missing else old
