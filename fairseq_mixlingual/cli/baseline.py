"""Write the output of a baseline, one summary for each article.

Score it with `mixlingual score`. Each baseline has its own --help. A model is a checkpoint, a
folder or a Hugging Face name. It keeps its own search unless a flag says otherwise.
"""

import argparse
import sys
from itertools import islice
from typing import Any

from fairseq_mixlingual.cli import _endpoints, _records
from fairseq_mixlingual.errors import WITHHELD

_CHUNK = 1000
_ADVICE = "check the file and the language"
_ABOUT = {
    "constant": "Always the one training summary with the best ROUGE-1 against the others.",
    "lead": "The first sentences or words of each article.",
    "lexrank": "The most central sentences of each article.",
    "tetran": "Translate each article, then apply LexRank.",
    "tltran": "Summarize each article in its own language, then translate the summary.",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    baselines = parser.add_subparsers(title="baselines", metavar="BASELINE", required=True)

    def baseline(name: str, *languages: str) -> argparse.ArgumentParser:
        about = _ABOUT[name]
        each = baselines.add_parser(name, help=about, description=about, allow_abbrev=False)
        each.set_defaults(name=name, train_ref=None, tune_on=[], checkpoint=None)
        for flag in languages:
            each.add_argument(flag, required=True, metavar="LANG", help="such as en or zh")
        _records.add_input_arguments(each)
        _records.add_output_arguments(each)
        return each

    constant = baseline("constant", "--lang")
    constant.add_argument("--train-ref", required=True, metavar="FILE", help="training summaries")
    constant.add_argument("--any-words", action="store_true", help="the best bag of words instead")

    lead = baseline("lead", "--lang")
    length = lead.add_mutually_exclusive_group()
    length.add_argument("--words", type=_positive, metavar="N", help="the first N words")
    length.add_argument(
        "--tune-on",
        nargs=2,
        default=[],
        metavar=("ARTICLES", "REFERENCES"),
        help="the number of words with the best ROUGE-1 on this valid split",
    )
    for each in (constant, lead):
        each.add_argument("--ref-field", metavar="NAME", help="if the references are records")
    lexrank = baseline("lexrank", "--lang")
    tetran = baseline("tetran", "--source-lang", "--target-lang")
    tltran = baseline("tltran", "--source-lang", "--target-lang")
    for flags in (length, lexrank, tetran):
        flags.add_argument("--sentences", type=_positive, metavar="K", help="default: 3")

    either = tetran.add_mutually_exclusive_group(required=True)
    either.add_argument("--checkpoint", metavar="MODEL", help="translates, by its mt objective")
    tltran.add_argument("--checkpoint", required=True, metavar="MODEL", help="trained on ms and mt")
    for flags in (either, tltran):
        flags.add_argument(
            "--translator",
            metavar="COMMAND",
            help="translates instead: a model, or a command that reads and writes lines",
        )
    for each in (tetran, tltran):
        each.add_argument("--beam", type=_positive, metavar="N", help="default: the model's own")
        each.add_argument("--max-len", type=_positive, metavar="N", help="in pieces (likewise)")
        each.add_argument("--no-repeat-ngram-size", type=int, metavar="N", help="likewise")
        each.add_argument("--raw", action="store_true", help="check and repair no output")
        each.add_argument("--device", help="default: the GPU, if there is one")
        _endpoints.add_base_url(each)


def run(args: argparse.Namespace) -> int:
    from fairseq_mixlingual.evaluation.baselines.baseline import Options, baseline_summaries
    from fairseq_mixlingual.evaluation.scoring.checks import check_language_code, check_script
    from fairseq_mixlingual.evaluation.scoring.files import check_paired
    from fairseq_mixlingual.pipeline.output import write_summaries

    _endpoints.apply_base_url(args, "checkpoint", "translator")
    check_language_code(lang := args.lang if "lang" in args else args.source_lang)
    options: Any = {
        name: value for name, value in vars(args).items() if name in Options.__annotations__
    }
    valid = options.pop("tune_on")
    with _records.summarizing(
        args, args.train_ref, args.checkpoint, options.get("translator"), *valid
    ) as articles:
        if args.train_ref:
            options["references"] = _read(args, args.train_ref, args.ref_field, "--ref-field")
        else:
            unit = "record" if args.field else "line"
            check_script(args.input, list(islice(articles, _CHUNK)), lang, _ADVICE, unit)
        if valid:
            options["tune_on"] = (
                _read(args, valid[0], args.field, "--field"),
                _read(args, valid[1], args.ref_field, "--ref-field"),
            )
            texts, references = map(len, options["tune_on"])
            check_paired(valid[1], references, valid[0], texts, "record" if args.field else "line")
        summaries = baseline_summaries(
            args.name, articles, lang, options | {"progress": sys.stderr.isatty()}
        )
        withheld = write_summaries(articles, summaries, pivots=args.name == "tltran")
    return WITHHELD if withheld else 0


def _read(args: argparse.Namespace, path: str, field: str | None, flag: str) -> list[str]:
    from fairseq_mixlingual.evaluation.scoring.checks import check_script
    from fairseq_mixlingual.evaluation.scoring.texts import read_texts

    (texts,) = read_texts([_records.side_file(args, path, field, flag)])
    check_script(texts.name, texts.items[:_CHUNK], args.lang, _ADVICE, texts.unit)
    return texts.items


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number from 1, not {text!r}")
    return int(text)
