"""`check`, for Python users."""

from collections.abc import Iterable
from pathlib import Path

from fairseq_mixlingual.errors import naming_arguments
from fairseq_mixlingual.evaluation.scoring.checks import check_language_code
from fairseq_mixlingual.evaluation.scoring.files import check_paired
from fairseq_mixlingual.evaluation.scoring.texts import as_texts
from fairseq_mixlingual.evidence.evidence import Evidence
from fairseq_mixlingual.evidence.examining import Examiner


@naming_arguments()
def check(
    texts: Iterable[str],
    summaries: Iterable[str],
    lang: str,
    *,
    source_lang: str | None = None,
    checker: str | Path | None = None,
    encoder: str | Path | None = None,
    device: str | None = None,
) -> list[list[Evidence]]:
    """For each summary in `lang`, each `sentence` with its `sources`, `support` and `supported`.

    `checker` is an entailment model, and `encoder` a multilingual sentence encoder. Each text's
    language is identified, unless `source_lang` names it.
    """
    for each in filter(None, (lang, source_lang)):
        check_language_code(each)
    articles, outputs = as_texts("texts", texts).items, as_texts("summaries", summaries).items
    check_paired("summaries", len(outputs), "texts", len(articles), "item")
    return Examiner(True, checker, encoder, device).of_summaries(
        articles, outputs, lang, source_lang
    )
