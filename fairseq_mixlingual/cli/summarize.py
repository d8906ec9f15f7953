"""Summarize articles with a model: one output for each line, record or document, in order.

Each summary is checked against its article, and repaired if need be. One that cannot be made right
is left empty and named on standard error, and the exit status is then 3. A stopped job that writes
to a file goes on from where it was. docs/start/summarizing.md is the guide.
"""

import argparse
import logging
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairseq_mixlingual.cli import _endpoints, _records
from fairseq_mixlingual.errors import WITHHELD, InputError
from fairseq_mixlingual.files.atomic import is_stream
from fairseq_mixlingual.files.output import EVIDENCE_SUFFIX
from fairseq_mixlingual.files.shards import Shard
from fairseq_mixlingual.search.options import OPTIONS, PRECISIONS, flag_of

if TYPE_CHECKING:
    from fairseq_mixlingual.pipeline.choosing import AnyPipeline

logger = logging.getLogger(__name__)

KINDS: dict[type, dict[str, Any]] = {
    int: {"type": int, "metavar": "N"},
    float: {"type": float, "metavar": "X"},
    str: {"metavar": "TEXT"},
    tuple: {"action": "append", "metavar": "TERM"},
    bool: {"action": "store_const", "const": True},
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "checkpoint",
        metavar="model",
        nargs="?",
        help="a checkpoint, a folder, a Hugging Face name or openai:NAME (default: one is chosen "
        "for each text's language)",
    )
    parser.add_argument("--revision", help="a branch, tag or commit; the same as NAME@REVISION")
    parser.add_argument("-t", "--target-lang", metavar="LANG", help="the summaries' language")
    parser.add_argument(
        "-s", "--source-lang", metavar="LANG", help="the articles' language (default: identified)"
    )
    parser.add_argument("--objective", help="cls, ms (in one language) or mt (translate)")
    parser.add_argument(
        "--device", help="such as cpu or cuda:1 (default: the GPU, if there is one)"
    )
    parser.add_argument(
        "--precision", choices=PRECISIONS, help="int8 is the fastest on a CPU (default: float32)"
    )
    parser.add_argument(
        "--translator",
        metavar="MODEL",
        help="summarize in one language, and translate with this model or command",
    )
    parser.add_argument(
        "--translate-first", action="store_true", help="translate the articles, not the summaries"
    )
    parser.add_argument(
        "--instruction",
        metavar="TEXT",
        help="the words around each text, as in 'TL;DR in {target_language}: {text}'",
    )
    parser.add_argument(
        "--raw",
        action="store_true",
        help="the search's own output, with nothing checked or repaired",
    )
    parser.add_argument("--quiet", action="store_true", help="show no progress")

    files = parser.add_argument_group("files")
    _records.add_input_arguments(files)
    files.add_argument("--whole-files", action="store_true", help="a file of text is one document")
    about = "do only the Kth of N parts of the input; the outputs join in order with cat"
    files.add_argument("--shard", default="1/1", metavar="K/N", help=about)
    _records.add_output_arguments(files)

    evidence = parser.add_argument_group("evidence")
    evidence.add_argument(
        "--evidence", action="store_true", help="give each sentence's sources, as a digest does"
    )
    evidence.add_argument("--check", action="store_true", help="also say whether they support it")
    _records.add_check_arguments(evidence)

    endpoint = parser.add_argument_group("an endpoint", "Its key is read from OPENAI_API_KEY.")
    _endpoints.add_base_url(endpoint)
    endpoint.add_argument(
        "--concurrency", type=int, default=8, metavar="N", help="requests at once (default: 8)"
    )
    endpoint.add_argument(
        "--timeout", type=float, default=120, metavar="SECONDS", help="of a request (default: 120)"
    )

    long = parser.add_argument_group("long documents")
    long.add_argument(
        "--long",
        choices=["condense", "truncate"],
        help="condense reads a long document to its end (the default, except with --raw)",
    )
    long.add_argument(
        "--max-source-len", type=int, metavar="N", help="pieces read at once (default: the model's)"
    )

    search = parser.add_argument_group("search", "A public model has defaults of its own.")
    for name, option in OPTIONS.items():
        search.add_argument(
            flag_of(name), help=option.metadata["help"], **KINDS[option.metadata["kind"]]
        )
    search.add_argument(
        "--glossary", metavar="FILE", help="a table of source terms and the terms that they require"
    )
    search.add_argument(
        "--shortlist", action="store_true", help="consider only the target language's pieces"
    )
    search.add_argument("--batch-size", type=int, default=32, metavar="N", help="default: 32")


def run(args: argparse.Namespace) -> int:
    from fairseq_mixlingual.pipeline.job import Job
    from fairseq_mixlingual.pipeline.output import CANDIDATES, PIVOT_SUFFIX, write_summaries
    from fairseq_mixlingual.pipeline.saved_summaries import SavedSummaries

    _endpoints.apply_base_url(args, "checkpoint", "translator")
    format, field = _records.output_format(args), args.output_field or "summary"
    lists = args.nbest is not None and format in ("json", "jsonl")
    if args.nbest is not None and not lists:
        logger.warning("only the best candidate is written; --output-format jsonl lists them all")
    if args.evidence and format == "lines":
        raise InputError("lines have no place for --evidence; name a .jsonl or an .html --output")
    args.evidence = args.evidence or args.check or format == "html"
    extra_fields = [field + PIVOT_SUFFIX, *[CANDIDATES] * lists]
    extra_fields += [field + EVIDENCE_SUFFIX] * args.evidence
    models = (args.checkpoint, args.translator, args.checker, args.encoder)
    # The whole input is checked first, so that a bad line stops us before any work.
    with _records.summarizing(
        args, *models, args.glossary, extra_fields=extra_fields, shard=Shard.parse(args.shard)
    ) as articles:
        pipeline, saved = _open_pipeline(args), None
        if args.output != "-" and not is_stream(Path(args.output)):
            saved = SavedSummaries(Path(args.output), pipeline, args.precision)
        with Job(pipeline, len(articles), not args.quiet, saved) as job:
            summaries = job.over(articles.chunks(job.chunk_size))
            withheld = write_summaries(
                articles, summaries, pipeline.has_pivots, lists, args.evidence
            )
    if saved and not job.has_failures:  # otherwise, running it again tries only those texts
        saved.remove()
    return WITHHELD if withheld else 0


def _open_pipeline(args: argparse.Namespace) -> "AnyPipeline":
    from fairseq_mixlingual.pipeline.choosing import Chooser, pipeline_for
    from fairseq_mixlingual.pipeline.endpoint_model import EndpointOptions
    from fairseq_mixlingual.pipeline.opening import open_model
    from fairseq_mixlingual.pipeline.request import Request

    request = Request(
        objective=args.objective,
        source_lang=args.source_lang,
        target_lang=args.target_lang,
        options={name: getattr(args, name) for name in OPTIONS},
        shortlist=args.shortlist,
        batch_size=args.batch_size,
        translate_first=args.translate_first,
        long=args.long,
        max_source_len=args.max_source_len,
        glossary=args.glossary,
        raw=args.raw,
        instruction=args.instruction,
        evidence=args.evidence,
        check=args.check,
        checker=args.checker,
        encoder=args.encoder,
        device=args.device,
    )
    if args.revision and not args.checkpoint:
        raise InputError("--revision is that of a model; name one")
    name = f"{args.checkpoint}@{args.revision}" if args.revision else args.checkpoint
    endpoint = EndpointOptions(args.concurrency, args.timeout)
    opened = cache(lambda name: open_model(name, args.device, args.precision, endpoint))
    model = Chooser(args.device, args.precision) if name is None else opened(name)
    if args.translator:
        request = replace(request, translator=opened(args.translator))
    return pipeline_for(model, request)
