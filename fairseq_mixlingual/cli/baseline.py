"""Write the output of a baseline, one summary for each article.

Score it with `mixlingual score`. Each baseline has its own --help. A model is a checkpoint, a
folder or a Hugging Face name. It keeps its own search unless a flag says otherwise.
"""

import argparse
import logging
import sys
from collections.abc import Callable, Iterable
from itertools import islice
from typing import TYPE_CHECKING

from fairseq_mixlingual.cli import _records
from fairseq_mixlingual.errors import WITHHELD, InputError

if TYPE_CHECKING:
    from fairseq_mixlingual.evaluation.scoring.texts import Texts
    from fairseq_mixlingual.files.articles import Articles
    from fairseq_mixlingual.pipeline.request import Request
    from fairseq_mixlingual.pipeline.summary import Summary

logger = logging.getLogger(__name__)

_CHUNK = 1000
_SEARCH = ("beam", "max_len", "no_repeat_ngram_size")
_CURE = "check the file and the language"

Baseline = Callable[[argparse.Namespace, "Articles"], Iterable["Summary"]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    baselines = parser.add_subparsers(title="baselines", metavar="BASELINE", required=True)

    def baseline(name: str, function: Baseline, *languages: str) -> argparse.ArgumentParser:
        about = function.__doc__
        each = baselines.add_parser(name, help=about, description=about, allow_abbrev=False)
        each.set_defaults(baseline=function, train_ref=None, tune_on=[], checkpoint=None)
        for flag in languages:
            each.add_argument(flag, required=True, metavar="LANG", help="such as en or zh")
        _records.add_input_arguments(each)
        _records.add_output_arguments(each)
        return each

    constant = baseline("constant", _constant, "--lang")
    constant.add_argument("--train-ref", required=True, metavar="FILE", help="training summaries")
    constant.add_argument("--any-words", action="store_true", help="the best bag of words instead")

    lead = baseline("lead", _lead, "--lang")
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
    lexrank = baseline("lexrank", _lexrank, "--lang")
    tetran = baseline("tetran", _tetran, "--source-lang", "--target-lang")
    tltran = baseline("tltran", _tltran, "--source-lang", "--target-lang")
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


def run(args: argparse.Namespace) -> int:
    from fairseq_mixlingual.evaluation.scoring.checks import check_language_code, check_script
    from fairseq_mixlingual.pipeline.output import write_summaries

    for flag in ("lang", "source_lang", "target_lang"):
        if flag in args:
            check_language_code(getattr(args, flag))
    models = args.checkpoint, vars(args).get("translator")
    with _records.summarizing(args, args.train_ref, *models, *args.tune_on) as articles:
        if args.baseline is not _constant:  # which never reads the articles
            lang, unit = (
                vars(args).get("lang") or args.source_lang,
                "record" if args.field else "line",
            )
            check_script(args.input, list(islice(articles, _CHUNK)), lang, _CURE, unit)
        withheld = write_summaries(
            articles, args.baseline(args, articles), args.baseline is _tltran
        )
    return WITHHELD if withheld else 0


def _constant(args: argparse.Namespace, articles: "Articles") -> Iterable["Summary"]:
    """Always the one training summary with the best ROUGE-1 against the others."""
    from fairseq_mixlingual.evaluation.baselines.constant import best_reference, best_words
    from fairseq_mixlingual.evaluation.scoring.rouge import Rouge

    references = _read(args, args.train_ref, args.ref_field, "--ref-field").items
    best = (best_words if args.any_words else best_reference)(references, Rouge(args.lang))
    return _summaries(" ".join(best.split()) for _ in articles)


def _lead(args: argparse.Namespace, articles: "Articles") -> Iterable["Summary"]:
    """The first sentences or words of each article."""
    from fairseq_mixlingual.evaluation.baselines.lead import (
        best_word_count,
        lead_sentences,
        lead_words,
    )
    from fairseq_mixlingual.evaluation.scoring.files import check_paired
    from fairseq_mixlingual.evaluation.scoring.rouge import Rouge

    words = args.words
    if args.tune_on:
        sources = _read(args, args.tune_on[0], args.field, "--field")
        references = _read(args, args.tune_on[1], args.ref_field, "--ref-field")
        count = len(sources.items)
        check_paired(references.name, len(references.items), sources.name, count, references.unit)
        if not count:
            raise InputError(f"{sources.name} is empty; give --tune-on a valid split")
        words = best_word_count(sources.items, references.items, Rouge(args.lang))
        logger.info(f"the best length is --words {words}")
    if words:
        return _summaries(lead_words(article, words) for article in articles)
    return _summaries(
        lead_sentences(article, args.sentences or 3, args.lang) for article in articles
    )


def _lexrank(args: argparse.Namespace, articles: "Articles") -> Iterable["Summary"]:
    """The most central sentences of each article."""
    from fairseq_mixlingual.evaluation.baselines.lexrank import extract
    from fairseq_mixlingual.pipeline.reading import read
    from fairseq_mixlingual.text.sentences import split_sentences

    split = (split_sentences(read(article), args.lang) for article in articles)
    return _summaries(extract(each, args.sentences or 3, args.lang) for each in split)


def _tetran(args: argparse.Namespace, articles: "Articles") -> Iterable["Summary"]:
    """Translate each article, then apply LexRank."""
    from fairseq_mixlingual.evaluation.baselines.translated import tetran
    from fairseq_mixlingual.pipeline.opening import open_model

    translator = open_model(args.translator or args.checkpoint, args.device)
    request = _request(args)
    return tetran(articles.chunks(_CHUNK), translator, request, args.sentences or 3)


def _tltran(args: argparse.Namespace, articles: "Articles") -> Iterable["Summary"]:
    """Summarize each article in its own language, then translate the summary."""
    from fairseq_mixlingual.evaluation.baselines.translated import tltran
    from fairseq_mixlingual.pipeline.job import Job
    from fairseq_mixlingual.pipeline.opening import open_model

    translator = open_model(args.translator, args.device) if args.translator is not None else None
    model = open_model(args.checkpoint, args.device)
    pipeline = tltran(model, translator or model, _request(args))
    with Job(pipeline, len(articles), sys.stderr.isatty()) as job:
        yield from job.over(articles.chunks(job.chunk_size))


def _request(args: argparse.Namespace) -> "Request":
    from fairseq_mixlingual.pipeline.request import Request

    return Request(
        source_lang=args.source_lang,
        target_lang=args.target_lang,
        options={name: getattr(args, name) for name in _SEARCH},
        translator_options={name: getattr(args, name) for name in _SEARCH},
        raw=args.raw,
    )


def _summaries(texts: Iterable[str]) -> Iterable["Summary"]:
    from fairseq_mixlingual.pipeline.summary import Summary

    return map(Summary, texts)


def _read(args: argparse.Namespace, path: str, field: str | None, flag: str) -> "Texts":
    from fairseq_mixlingual.evaluation.scoring.checks import check_script
    from fairseq_mixlingual.evaluation.scoring.texts import read_texts

    (texts,) = read_texts([_records.side_file(args, path, field, flag)])
    check_script(texts.name, texts.items[:_CHUNK], args.lang, _CURE, texts.unit)
    return texts


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number from 1, not {text!r}")
    return int(text)
