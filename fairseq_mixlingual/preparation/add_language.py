"""Growing a vocabulary by one language."""

from dataclasses import replace
from pathlib import Path

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.preparation.manifest import Manifest
from fairseq_mixlingual.preparation.pipeline import plan_corpora
from fairseq_mixlingual.preparation.segmenter import sample_text, train_segmenter
from fairseq_mixlingual.vocabulary.symbols import SPARE_LANGUAGES, language_tag
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary


def with_language(
    old: Vocabulary,
    manifest: Manifest,
    data_bin: Path,
    lang: str,
    size: int | None,
    processes: int | None,
) -> Vocabulary:
    """The data-bin's vocabulary, followed by pieces from the manifest's training text in `lang`."""
    if lang.lower() in map(str.lower, old.languages):
        raise InputError(
            f"{data_bin} knows {lang} already; to add corpora in it, list them in "
            f"{manifest.path} and run `mixlingual prepare`"
        )
    if language_tag(len(old.languages)) not in old.symbols:
        raise InputError(
            f"{data_bin} has used all {SPARE_LANGUAGES} of its spare language tags; "
            "prepare a new folder from a manifest with every language"
        )
    if lang not in manifest.languages:
        raise InputError(f"{manifest.path}: add {lang} to `languages`, and its text to `corpora`")
    if old.wordpieces:  # BERT has no rows for new pieces, so the language gets only its tag
        if size:
            raise InputError(f"{data_bin} has a BERT's vocabulary, which is fixed; drop --pieces")
        return Vocabulary([*old.segmenters, replace(old.wordpieces, languages=(lang,))])
    sample = sample_text(plan_corpora(manifest, data_bin, processes), [lang])
    size = size or old.sizes[0] // len(old.segmenters[0].languages)
    return Vocabulary([*old.segmenters, train_segmenter(sample, [lang], size)])
