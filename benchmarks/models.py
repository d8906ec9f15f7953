"""Set summarizers side by side on SumCoT's 50 cased articles: ROUGE, faults and time.

Each writes English summaries with its own defaults.
"""

import argparse
import json
import time
from collections import Counter
from pathlib import Path

from _faults import faults_of, read_stories

from fairseq_mixlingual import Summarizer, score

MODELS = ["HuggingFaceTB/SmolLM2-360M-Instruct", "facebook/bart-large-cnn", "google-t5/t5-small"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sumcot", type=Path, help="SumCoT's data/cnndm_element_aware.json")
    parser.add_argument("--models", nargs="+", default=MODELS)
    parser.add_argument("--articles", type=int, default=50, help="how many of them to use")
    parser.add_argument("--raw", action="store_true", help="leave out the checks and repairs")
    parser.add_argument("--outputs", type=Path, help="a JSON file for all outputs, to read")
    args = parser.parse_args()

    articles, references = read_stories(args.sumcot, args.articles)
    outputs = {}
    for name in args.models:
        summarizer = Summarizer.load(name)
        summarizer.details(articles[:1], source_lang="en", max_len=2, raw=True)  # warms up
        start = time.perf_counter()
        summaries = summarizer.details(articles, source_lang="en", raw=args.raw)
        seconds, outputs[name] = time.perf_counter() - start, [each.text for each in summaries]
        scores = score(outputs[name], references, "en")
        pairs = zip(articles, summaries, strict=True)
        faults = Counter(fault for pair in pairs for fault in faults_of(*pair, "en"))
        rouge = " / ".join(f"{scores[key]['f']:.1f}" for key in ("rouge1", "rouge2", "rougeLsum"))
        low, high = scores["intervals"]["rouge1"]
        words = sum(len(text.split()) for text in outputs[name]) / len(articles)
        print(
            f"{name}: ROUGE {rouge} ({low:.1f} to {high:.1f}), {words:.0f} words, "
            f"{seconds:.0f} seconds, faults {dict(faults)}",
            flush=True,
        )
    if args.outputs:
        args.outputs.write_text(json.dumps(outputs, indent=1, ensure_ascii=False), "utf-8")


if __name__ == "__main__":
    main()
