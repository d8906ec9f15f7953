"""Outputs and references to the result that `mixlingual score` prints."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from fairseq_mixlingual.errors import InputError, naming_arguments
from fairseq_mixlingual.evaluation.scoring import checks, results
from fairseq_mixlingual.evaluation.scoring.files import check_paired, pair_references
from fairseq_mixlingual.evaluation.scoring.installed import InstalledFiles2Rouge
from fairseq_mixlingual.evaluation.scoring.metric import Scores
from fairseq_mixlingual.evaluation.scoring.optional_metrics import OptionalMetrics, add_averages
from fairseq_mixlingual.evaluation.scoring.rouge import Rouge
from fairseq_mixlingual.evaluation.scoring.support import Support
from fairseq_mixlingual.evaluation.scoring.texts import Texts, as_reference_columns, as_texts
from fairseq_mixlingual.evaluation.scoring.translation_metrics import translation_score
from fairseq_mixlingual.text.languages import match_language
from fairseq_mixlingual.text.words import has_words


@naming_arguments()
def score(
    hypotheses: Iterable[str],
    references: Iterable[str | Sequence[str]],
    lang: str,
    *,
    compare: Iterable[str] | None = None,
    bleu: bool = False,
    chrf: bool = False,
    xlsum: bool = False,
    bertscore: bool | str | Path = False,
    bertscore_layer: int | None = None,
    lase: bool | str | Path = False,
    wrong_language: bool = False,
    check: bool = False,
    articles: Iterable[str] | None = None,
    source_lang: str | None = None,
    checker: str | Path | None = None,
    encoder: str | Path | None = None,
    ref_lang: str | None = None,
    device: str | None = None,
    separator: str | None = None,
    wordnet: str | Path | None = None,
) -> dict[str, Any]:
    """Score summaries with ROUGE, and return what `mixlingual score --json` prints.

    >>> score(["the cat sat"], ["the cat sat down"], "en")["rouge1"]["r"]
    75.0

    Args:
        hypotheses: The summaries, such as a list or a column of a data frame.
        references: For each summary, its reference or a list of its references.
        lang: The language of the summaries, such as "en" or "zho_Hans".
        compare: Another system's summaries, for a paired significance test.
        bleu: Add sacrebleu's BLEU.
        chrf: Add sacrebleu's chrF.
        xlsum: Add XL-Sum's multilingual ROUGE.
        bertscore: Add BERTScore. True takes the usual model for the language, and a Hugging Face
            name or a folder takes that one.
        bertscore_layer: The layer whose states are compared, if the model's best is not known.
        lase: Add LaSE. True takes LaBSE, and a name or a folder another sentence encoder.
        wrong_language: Add the percentage of summaries that are not in `lang`.
        check: Add the percentage of sentences that the `articles` support.
        articles: For each summary, its article.
        source_lang: The articles' language. By default it is identified.
        checker: An entailment model for `check`.
        encoder: A sentence encoder, with which `check` finds evidence across languages.
        ref_lang: The references' language, if it is another. ROUGE is then left out.
        device: For the scores that run a model. By default the GPU, if there is one.
        separator: What stands between sentences. By default they are found.
        wordnet: A folder of WordNet's exception lists, to reproduce pyrouge.

    Raises:
        InputError: If a list is a bare string, holds something else than text (such as a NaN) or
            has another length than the others, or if the references are not in `lang`.
    """
    checks.check_language_code(lang)
    rouge = Rouge(lang, separator=separator, wordnet=wordnet)
    outputs = as_texts("hypotheses", hypotheses)
    others = None if compare is None else as_texts("compare", compare)
    columns = as_reference_columns(references)
    count = len(columns[0].items) if columns else 0
    for texts in filter(None, (outputs, others)):
        check_paired(texts.name, len(texts.items), "references", count, "item")
    if not count:
        raise InputError("hypotheses is empty; give at least one summary")
    metrics = ["bleu"] * bool(bleu) + ["chrf"] * bool(chrf)
    optional = OptionalMetrics(xlsum, bertscore, bertscore_layer, lase, wrong_language, device)
    if check != (articles is not None):
        raise InputError("--check and --articles go together")
    if articles is not None:
        given = as_texts("articles", articles).items
        check_paired("articles", len(given), "references", count, "item")
        support = Support(given, lang, source_lang, checker, encoder, device)
        optional = optional._replace(support=support)
    return score_texts(outputs, columns, rouge, others, metrics, False, optional, ref_lang)[0]


def score_texts(
    hypotheses: Texts,
    references: Sequence[Texts],
    rouge: Rouge,
    others: Texts | None = None,
    translation_metrics: Sequence[str] = (),
    installed: bool = False,
    optional: OptionalMetrics | None = None,
    ref_lang: str | None = None,
    warn: bool = True,
) -> tuple[dict[str, Any], Scores]:
    """The result and each line's scores, for texts that are all equally many.

    If `installed`, the user's files2rouge does the counting. Without `warn`, the texts are known
    to be what they should.
    """
    optional = optional or OptionalMetrics()
    if ref_lang is not None:
        checks.check_language_code(ref_lang)
    one_language = ref_lang is None or bool(match_language(ref_lang, [rouge.lang]))
    optional.check(one_language)
    if not one_language and (translation_metrics or installed):
        raise InputError(
            "with --ref-lang, no words can match; leave out --bleu, --chrf and --backend"
        )
    scorer = InstalledFiles2Rouge(rouge) if installed else rouge
    wanted = pair_references(references, (ref_lang or rouge.lang) if warn else None)
    for texts in filter(None, (*references, hypotheses, others)) if warn else ():
        checks.warn_of_markup(texts, rouge)

    def plain(texts: Sequence[str]) -> list[str]:
        return list(map(rouge.without_separators, texts))

    result: dict[str, Any] = {}
    scores: Scores = {}
    if one_language:
        first = Texts(references[0].name, [line[0] for line in wanted], references[0].unit)
        if warn:
            checks.warn_of_wordless(first, rouge)
        lines = scorer.score_lines(hypotheses.items, wanted)
        result, scores = results.averages(lines), results.parts_of(lines)
        for name in translation_metrics:
            result[name] = translation_score(
                name, plain(hypotheses.items), list(map(plain, wanted)), rouge.lang
            )
        if others:
            theirs = scorer.score_lines(others.items, wanted)
            result["comparison"] = results.comparison(lines, theirs)
    for metric in optional.opened(rouge.lang, one_language):
        unmarked = list(map(plain, wanted))
        own = metric.score_lines(plain(hypotheses.items), unmarked)
        compared = metric.score_lines(plain(others.items), unmarked) if others else {}
        add_averages(result, own, compared, f"refs:{len(references)}|{metric.signature}")
        scores |= own
    settings = scorer.signature if one_language else f"lang:{rouge.lang}|ref-lang:{ref_lang}"
    result |= {
        "lines": len(wanted),
        "empty": sum(not has_words(text) for text in hypotheses.items),
        "wrong_script": checks.wrong_script_share(
            hypotheses.name, hypotheses.items, rouge.lang, warn
        ),
        "signature": f"refs:{len(references)}|{settings}",
    }
    return result, scores
