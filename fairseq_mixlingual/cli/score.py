"""Score summaries with ROUGE-1, ROUGE-2 and both kinds of ROUGE-L.

English equals ROUGE-1.5.5 with stemming, Chinese follows NCLS, and other languages keep all their
letters. --hyp is a text file with one summary a line, or the log of fairseq-generate.
"""

import argparse
import json
from typing import Any

from fairseq_mixlingual.cli._line_files import check_distinct, write_lines
from fairseq_mixlingual.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--ref", required=True, action="extend", nargs="+", metavar="FILE", help="one or more")
    add("--hyp", required=True, metavar="FILE", help="the outputs; - is standard input")
    add("--lang", required=True, help="the language of the summaries, such as en or zh")
    add("--json", action="store_true", help="print one JSON object")
    add("--compare", metavar="FILE", help="another system's outputs, for a significance test")
    add("--per-line", metavar="FILE", help="write each line's scores here, as TSV")
    add("--bleu", action="store_true", help="add sacrebleu's BLEU")
    add("--chrf", action="store_true", help="add sacrebleu's chrF")
    add("--separator", metavar="TEXT", help="what stands between sentences (default: find them)")
    add("--wordnet", metavar="DIR", help="WordNet's exception lists, to reproduce pyrouge")
    add("--backend", choices=["files2rouge"], help="have an installed files2rouge do the counting")
    add("--encoding", metavar="NAME", help="of all the files, if it is not Unicode")


def run(args: argparse.Namespace) -> None:
    from fairseq_mixlingual.evaluation.scoring import checks, files, results
    from fairseq_mixlingual.evaluation.scoring.installed import InstalledFiles2Rouge
    from fairseq_mixlingual.evaluation.scoring.rouge import Rouge

    checks.check_language_code(args.lang)
    if args.backend and args.wordnet:
        raise InputError("files2rouge uses its own WordNet data; leave out --wordnet or --backend")
    if args.per_line == "-":
        raise InputError("standard output is for the result; give --per-line a file name")
    check_distinct([*args.ref, args.hyp, args.compare], args.per_line)
    rouge = Rouge(args.lang, separator=args.separator, wordnet=args.wordnet)
    scorer = InstalledFiles2Rouge(rouge) if args.backend else rouge

    references = files.read_references(args.ref, args.encoding, args.lang)
    first = [line[0] for line in references]
    checks.warn_of_wordless(args.ref[0], first, rouge.tokenizer)
    checks.warn_of_markup(args.ref[0], first, args.separator)

    def read_system(path: str) -> list[str]:
        texts = files.read_hypotheses(path, args.ref[0], len(references), args.encoding)
        checks.warn_of_markup(path, texts, args.separator)
        return texts

    hypotheses = read_system(args.hyp)
    others = read_system(args.compare) if args.compare else None
    lines = scorer.score_lines(hypotheses, references)
    result = results.averages(lines) | _translation_scores(args, hypotheses, references)
    if others:
        result["comparison"] = results.comparison(lines, scorer.score_lines(others, references))
    result |= {
        "lines": len(lines),
        "empty": sum(not text.strip() for text in hypotheses),
        "wrong_script": checks.wrong_script_share(args.hyp, hypotheses, args.lang),
        "signature": f"refs:{len(args.ref)}|{scorer.signature}",
    }
    if args.per_line:
        write_lines(args.per_line, results.per_line_table(lines))
    write_lines("-", [json.dumps(result)] if args.json else results.table(result))


def _translation_scores(
    args: argparse.Namespace, hypotheses: list[str], references: list[list[str]]
) -> dict[str, Any]:
    from fairseq_mixlingual.evaluation.scoring.translation_metrics import translation_score

    if args.separator:
        hypotheses = [text.replace(args.separator, " ") for text in hypotheses]
        references = [[text.replace(args.separator, " ") for text in line] for line in references]
    wanted = [name for name in ("bleu", "chrf") if getattr(args, name)]
    return {name: translation_score(name, hypotheses, references, args.lang) for name in wanted}
