"""Outputs and references to the result that `mixlingual score` prints."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.evaluation.scoring import checks, results
from fairseq_mixlingual.evaluation.scoring.files import check_paired, pair_references
from fairseq_mixlingual.evaluation.scoring.installed import InstalledFiles2Rouge
from fairseq_mixlingual.evaluation.scoring.rouge import Rouge
from fairseq_mixlingual.evaluation.scoring.texts import Texts, as_list, as_texts
from fairseq_mixlingual.evaluation.scoring.translation_metrics import translation_score


def score(
    hypotheses: Iterable[str],
    references: Iterable[str | Sequence[str]],
    lang: str,
    *,
    compare: Iterable[str] | None = None,
    bleu: bool = False,
    chrf: bool = False,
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
    lines = [
        [line] if isinstance(line, str | bytes) or not isinstance(line, Iterable) else line
        for line in as_list("references", references)
    ]
    lines = [as_list("an item of references", line) or [""] for line in lines]
    for texts in filter(None, (outputs, others)):
        check_paired(texts.name, len(texts.items), "references", len(lines), "item")
    if not lines:
        raise InputError("hypotheses is empty; give at least one summary")
    columns = [as_texts("references", column) for column in zip_longest(*lines, fillvalue="")]
    metrics = ["bleu"] * bool(bleu) + ["chrf"] * bool(chrf)
    return score_texts(outputs, columns, rouge, others, metrics)[0]


def score_texts(
    hypotheses: Texts,
    references: Sequence[Texts],
    rouge: Rouge,
    others: Texts | None = None,
    translation_metrics: Sequence[str] = (),
    installed: bool = False,
) -> tuple[dict[str, Any], results.Lines]:
    """The result and each line's scores, for texts that are all equally many.

    If `installed`, the user's files2rouge does the counting.
    """
    scorer = InstalledFiles2Rouge(rouge) if installed else rouge
    wanted = pair_references(references, rouge.lang)
    first = Texts(references[0].name, [line[0] for line in wanted], references[0].unit)
    checks.warn_of_wordless(first, rouge)
    for texts in filter(None, (*references, hypotheses, others)):
        checks.warn_of_markup(texts, rouge)

    lines = scorer.score_lines(hypotheses.items, wanted)
    result = results.averages(lines)
    for name in translation_metrics:
        plain = [list(map(rouge.without_separators, each)) for each in (hypotheses.items, *wanted)]
        result[name] = translation_score(name, plain[0], plain[1:], rouge.lang)
    if others:
        result["comparison"] = results.comparison(lines, scorer.score_lines(others.items, wanted))
    result |= {
        "lines": len(lines),
        "empty": sum(not text.strip() for text in hypotheses.items),
        "wrong_script": checks.wrong_script_share(hypotheses.name, hypotheses.items, rouge.lang),
        "signature": f"refs:{len(references)}|{scorer.signature}",
    }
    return result, lines
