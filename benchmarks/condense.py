"""Set `--long condense` beside `--long truncate` and LEAD, on long documents.

Name a folder of any of these: QMSum's data/ALL/test (github.com/Yale-LILY/QMSum), ECTSum's
data/final/test (github.com/rajdeep345/ECTSum), or data/Training-Set-2018 of
github.com/WING-NUS/scisumm-corpus.
"""

import argparse
import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from fairseq_mixlingual import Summarizer, baseline, score
from fairseq_mixlingual.files.documents.reading import read_document


def read_pairs(folder: Path) -> Iterator[tuple[str, str]]:
    for path in sorted(folder.glob("*.json")):
        meeting = json.loads(path.read_bytes())
        turns = (f"{each['speaker']}: {each['content']}" for each in meeting["meeting_transcripts"])
        yield "\n\n".join(turns), meeting["general_query_list"][0]["answer"]
    for path in sorted(folder.glob("ects/*.txt")):
        yield path.read_text("utf-8"), (folder / "gt_summaries" / path.name).read_text("utf-8")
    for path in sorted(folder.glob("*/summary/*human*")):
        pdf = next(path.parents[1].rglob(f"{path.parents[1].name}.pdf"))
        yield read_document(pdf, None).text, path.read_text("utf-8", "replace")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="facebook/bart-large-cnn")
    parser.add_argument("--precision", default="int8")
    parser.add_argument("--skip", type=int, default=0, help="leave out the first so many")
    parser.add_argument("--every", type=int, default=1, help="take only every n-th document")
    args = parser.parse_args()

    pairs = islice(read_pairs(args.folder), args.skip, None, args.every)
    texts, references = map(list, zip(*pairs, strict=True))
    model = Summarizer.load(args.model, precision=args.precision)
    outputs = {
        long: [each.text for each in model.details(texts, source_lang="en", long=long)]
        for long in ("truncate", "condense")
    }
    words = sum(len(text.split()) for text in outputs["condense"]) // len(texts)
    outputs["LEAD"] = baseline("lead", texts, "en", words=max(words, 1))
    for name, summaries in outputs.items():
        found = score(summaries, references, "en", compare=outputs["truncate"])
        gain = found["comparison"]["rouge1"]
        low, high = gain["interval"]
        print(
            f"{name}, {len(texts)} documents: ROUGE-1 {found['rouge1']['f']:.1f}, "
            f"{gain['difference']:+.1f} ({low:+.1f} to {high:+.1f}) over truncate"
        )


if __name__ == "__main__":
    main()
