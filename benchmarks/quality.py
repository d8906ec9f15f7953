"""What the fast paths cost in quality, on a trained checkpoint.

Prints the ROUGE-1 that each lower precision, the shortlist and the exports lose against float32.
For one of our own Transformers, it also prints the share of float32's first lines that equal those
of a plain beam search with no cache. The exports need the `export` extra.
"""

import argparse
import json
import math
import tempfile
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from tqdm import tqdm

from fairseq_mixlingual import Summarizer
from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.checkpoints.task_state import TaskState
from fairseq_mixlingual.evaluation.scoring.files import read_references
from fairseq_mixlingual.evaluation.scoring.rouge import Rouge
from fairseq_mixlingual.evaluation.scoring.statistics import paired_test
from fairseq_mixlingual.exporting.ctranslate2_export import export_to_ctranslate2
from fairseq_mixlingual.families import load_network
from fairseq_mixlingual.files.lines import read_lines
from fairseq_mixlingual.models.transformer import Transformer
from fairseq_mixlingual.objectives.routes import choose_route
from fairseq_mixlingual.vocabulary.framing import Route
from fairseq_mixlingual.vocabulary.segmenters import WORD_START

SYSTEMS = "float32_shortlist", "bf16", "int8", "ctranslate2_float32", "ctranslate2_int8"


@torch.inference_mode()
def plain_search(
    model: Transformer, task: TaskState, route: Route, text: str, args: argparse.Namespace
) -> str:
    """One text, in Python lists, running the whole model on each whole prefix at every step."""
    vocabulary, eos, n = task.vocabulary, task.vocabulary.eos, args.no_repeat_ngram_size
    source = vocabulary.encode(text, route.source).tolist()[: task.max_source_positions - 1]
    if not source:
        return ""
    tags = [vocabulary.index(f"<{route.objective}>"), vocabulary.language_tag(route.target)]
    size = vocabulary.output_size(route.target)
    beams: list[tuple[float, list[int]]] = [(0.0, [])]
    finished: list[tuple[float, list[int]]] = []
    while beams and len(finished) < args.beam:
        prefixes = torch.tensor([tags + tokens for _, tokens in beams])
        states, packing = model.states(torch.tensor([[*source, eos]] * len(beams)), prefixes)
        log_probs = (packing.unpack(states)[:, -1] @ model.embedding[:size].T).log_softmax(1)
        candidates = []
        for (total, tokens), row in zip(beams, log_probs, strict=True):
            allowed = torch.tensor(vocabulary.is_writable[:size] & (len(tokens) < args.max_len))
            has_text = any(vocabulary.symbols[token] != WORD_START for token in tokens)
            allowed[eos] = has_text or len(tokens) == args.max_len
            for start in range(len(tokens) - n + 1 if n else 0):
                if tokens[start : start + n - 1] == tokens[len(tokens) - n + 1 :]:
                    allowed[tokens[start + n - 1]] = False
            values, picks = (total + row).masked_fill(~allowed, -math.inf).topk(2 * args.beam)
            pairs = zip(values.tolist(), picks.tolist(), strict=True)
            candidates += [(value, [*tokens, pick]) for value, pick in pairs if value > -math.inf]
        candidates.sort(key=lambda each: -each[0])
        finished += [each for each in candidates[: args.beam] if each[1][-1] == eos]
        beams = [each for each in candidates if each[1][-1] != eos][: args.beam]
    _, best = max(finished[: args.beam], key=lambda each: each[0] / len(each[1]))
    return vocabulary.decode(best)


def percent_equal(ours: list[str], theirs: list[str]) -> float:
    return round(100 * fmean(map(str.__eq__, ours, theirs)), 2)


def measure(args: argparse.Namespace, folder: Path) -> dict[str, Any]:
    sources, references = list(read_lines(args.sources)), read_references([args.references])
    if len(sources) != len(references):
        raise SystemExit(f"error: {args.sources} and {args.references} must pair line by line")
    sources, references = sources[: args.lines], references[: args.lines]
    checkpoint = Checkpoint(args.checkpoint)
    model, task = load_network(checkpoint), checkpoint.task
    route = choose_route(task.routes, task.vocabulary, None, None, args.target_lang, "-t")
    search = {name: getattr(args, name) for name in ("beam", "max_len", "no_repeat_ngram_size")}
    outputs = {}
    for name in ["float32", *args.systems]:
        precision = name.removeprefix("ctranslate2_").removesuffix("_shortlist")
        if name.startswith("ctranslate2"):
            export_to_ctranslate2(model, task, folder / name, precision)
            summarizer = Summarizer.load(folder / name, "cpu")
        else:
            summarizer = Summarizer.load(args.checkpoint, "cpu", precision=precision)
        shortlist = name.endswith("shortlist")
        outputs[name] = summarizer.summarize(
            sources, route.target, shortlist=shortlist, raw=True, source_lang=route.source, **search
        )
    exact, checks = outputs["float32"], {}
    if isinstance(model, Transformer):
        first = tqdm(sources[: args.plain_lines], disable=None)
        plain = [plain_search(model, task, route, text, args) for text in first]
        checks["plain_search"] = {"lines": len(plain), "same_percent": percent_equal(plain, exact)}

    rouge = Rouge(route.target)
    scores = {
        name: [line["rouge1"].f for line in rouge.score_lines(summaries, references)]
        for name, summaries in outputs.items()
    }
    systems = {}
    for name, summaries in outputs.items():
        cost = paired_test(scores["float32"], scores[name])
        systems[name] = {
            "same_percent": percent_equal(summaries, exact),
            "rouge1": round(fmean(scores[name]), 2),
            "rouge1_cost": round(float(cost.difference), 2),
            "cost_interval": [round(float(bound), 2) for bound in cost.interval],
        }
    pieces = {"symbols": len(task.vocabulary), "shortlist": len(task.shortlist(route.target))}
    setting = {"route": str(route), "lines": len(sources), **search, **pieces}
    return {"setting": setting, **checks, **systems}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("sources", help="one article a line")
    parser.add_argument("references", help="one summary a line")
    parser.add_argument("-t", "--target-lang", help="if the checkpoint has several")
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=SYSTEMS)
    parser.add_argument("--lines", type=int, help="use only the first lines")
    numbers = {"beam": 6, "max-len": 200, "no-repeat-ngram-size": 0, "plain-lines": 200}
    for name, default in numbers.items():
        parser.add_argument(f"--{name}", type=int, default=default, help="default: %(default)s")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        result = measure(args, Path(folder))
    print(json.dumps(result) if args.json else "\n".join(f"{k}: {v}" for k, v in result.items()))


if __name__ == "__main__":
    main()
