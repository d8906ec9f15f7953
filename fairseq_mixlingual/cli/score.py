"""Score summaries with ROUGE-1, ROUGE-2 and both kinds of ROUGE-L.

English equals ROUGE-1.5.5 with stemming, Chinese follows NCLS, and other languages keep all their
letters. --hyp is a text file with one summary a line, the log of fairseq-generate, or a file of
records with --hyp-field.
"""

import argparse
import json

from fairseq_mixlingual.cli._line_files import check_distinct, write_lines
from fairseq_mixlingual.cli._records import (
    add_check_arguments,
    add_format_arguments,
    add_ref_lists_argument,
    side_file,
)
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
    add("--ref-field", metavar="NAME", help="the field or column that has the reference")
    add_ref_lists_argument(parser)
    add("--hyp-field", metavar="NAME", help="the field or column that has the output")
    add("--compare-field", metavar="NAME", help="the same for --compare (default: --hyp-field)")
    add_format_arguments(parser)

    add = parser.add_argument_group("further scores").add_argument
    add("--xlsum", action="store_true", help="add XL-Sum's multilingual ROUGE")
    for flag, about in [
        ("--bertscore", "add BERTScore (default model: the usual one for the language)"),
        ("--lase", "add LaSE (default model: sentence-transformers/LaBSE)"),
    ]:
        add(flag, nargs="?", const=True, default=False, metavar="MODEL", help=about)
    add("--bertscore-layer", type=int, metavar="N", help="default: the model's best, if known")
    add("--wrong-language", action="store_true", help="add the share of outputs not in --lang")
    add("--ref-lang", metavar="LANG", help="for LaSE, the references' language if it is another")
    add("--device", help="for the scores that run a model (default: the GPU, if there is one)")

    support = parser.add_argument_group("supported sentences")
    add = support.add_argument
    add("--check", action="store_true", help="add the share of sentences that --input supports")
    add("--input", metavar="FILE", help="the articles")
    add("--field", metavar="NAME", help="the field or column that has the article")
    add("-s", "--source-lang", metavar="LANG", help="their language (default: identified)")
    add_check_arguments(support)


def run(args: argparse.Namespace) -> None:
    from fairseq_mixlingual.evaluation.scoring import checks, files, results
    from fairseq_mixlingual.evaluation.scoring.optional_metrics import OptionalMetrics
    from fairseq_mixlingual.evaluation.scoring.rouge import Rouge
    from fairseq_mixlingual.evaluation.scoring.score import score_texts
    from fairseq_mixlingual.evaluation.scoring.support import Support
    from fairseq_mixlingual.evaluation.scoring.texts import read_texts

    checks.check_language_code(args.lang)
    if args.backend and args.wordnet:
        raise InputError("files2rouge uses its own WordNet data; leave out --wordnet or --backend")
    if args.per_line == "-":
        raise InputError("standard output is for the result; give --per-line a file name")
    if args.compare_field and not args.compare:
        raise InputError("--compare-field needs --compare, which may be the same file as --hyp")
    if args.check != bool(args.input):
        raise InputError("--check and --input, which has the articles, go together")
    check_distinct(
        list({*args.ref, args.hyp, args.input, args.compare, args.wordnet}), args.per_line, "-"
    )
    rouge = Rouge(args.lang, separator=args.separator, wordnet=args.wordnet)

    inputs = [side_file(args, path, args.ref_field, "--ref-field") for path in args.ref]
    inputs.append(side_file(args, args.hyp, args.hyp_field, "--hyp-field"))
    if args.compare:
        field = args.compare_field or args.hyp_field
        inputs.append(side_file(args, args.compare, field, "--compare-field"))
    checks.check_different_columns(inputs[: len(args.ref)], inputs[len(args.ref) :])
    texts = read_texts(
        [*inputs, *([side_file(args, args.input, args.field, "--field")] if args.check else [])]
    )
    given = (files.as_references(each, args.ref_lists) for each in texts[: len(args.ref)])
    references = files.align_references([column for columns in given for column in columns])
    name, count = references[0].name, len(references[0].items)
    systems = [files.align_hypotheses(each, name, count) for each in texts[len(args.ref) :]]
    args.support = args.check and Support(
        systems.pop().items, args.lang, args.source_lang, args.checker, args.encoder, args.device
    )
    result, lines = score_texts(
        systems[0],
        references,
        rouge,
        systems[1] if args.compare else None,
        [metric for metric in ("bleu", "chrf") if getattr(args, metric)],
        installed=bool(args.backend),
        optional=OptionalMetrics(*(getattr(args, name) for name in OptionalMetrics._fields)),
        ref_lang=args.ref_lang,
    )
    if args.per_line:
        write_lines(args.per_line, results.per_line_table(lines))
    write_lines("-", [json.dumps(result)] if args.json else results.table(result))
