"""Count the faults in the README's summaries, by default and with `--raw`.

The texts are the 50 articles of SumCoT that keep their letter case, and every 40th sentence of
NTREX. bart-large-cnn summarizes them, and t5-small translates the summaries into German.
"""

import argparse
import json
import time
from dataclasses import asdict
from pathlib import Path

from _faults import FAULTS, faults_of, read_stories

from fairseq_mixlingual import Summarizer, score
from fairseq_mixlingual.files.lines import read_lines
from fairseq_mixlingual.text.identification import other_language

NTREX = {"en": "src.eng", "de": "ref.deu", "fr": "ref.fra", "zh": "ref.zho-CN"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sumcot", type=Path, help="SumCoT's data/cnndm_element_aware.json")
    parser.add_argument("ntrex", type=Path, help="the folder of NTREX's newstest2019 files")
    parser.add_argument("--summarizer", default="facebook/bart-large-cnn")
    parser.add_argument("--translator", default="google-t5/t5-small")
    parser.add_argument("--articles", type=int, default=50, help="how many of them to use")
    parser.add_argument("--outputs", type=Path, help="a JSON Lines file for all outputs, to read")
    args = parser.parse_args()

    articles, references = read_stories(args.sumcot, args.articles)
    ntrex = {
        lang: list(read_lines(args.ntrex / f"newstest2019-{name}.txt"))
        for lang, name in NTREX.items()
    }
    sets = {"articles": articles, "sentences": ntrex["en"][::40]}
    summarizer, translator = Summarizer.load(args.summarizer), Summarizer.load(args.translator)
    summarizer.details(sets["articles"][:1], "de", translator=translator, raw=True)  # warms up

    columns: dict[str, dict[str, float]] = {}
    records = []
    for mode, raw in (("default", False), ("--raw", True)):
        column: dict[str, float] = dict.fromkeys([*FAULTS, "withheld"], 0)
        for name, texts in sets.items():
            start = time.perf_counter()
            summaries = summarizer.details(
                texts, "de", translator=translator, raw=raw, progress=True
            )
            column[f"seconds for the {name}"] = round(time.perf_counter() - start, 1)
            for text, summary in zip(texts, summaries, strict=True):
                found = faults_of(text, summary, "de")
                column |= {fault: column[fault] + 1 for fault in found}
                records.append({"mode": mode, "source": text, "faults": found, **asdict(summary)})
            if name == "articles":
                english = [summary.pivot or "" for summary in summaries]
                column["English ROUGE-1"] = round(
                    score(english, references, "en")["rouge1"]["f"], 2
                )
        columns[mode] = column

    print(f"{'':28}{'default':>10}{'--raw':>10}")
    for row in columns["default"]:
        print(f"{row:28}" + "".join(f"{column[row]:>10}" for column in columns.values()))
    for lang, lines in ntrex.items():
        refused = sum(other_language(line, lang) is not None for line in lines)
        print(f"NTREX in {lang}: {refused} of {len(lines):,} refused for their language")
    if args.outputs:
        lines = [json.dumps(record, ensure_ascii=False) + "\n" for record in records]
        args.outputs.write_text("".join(lines), "utf-8")


if __name__ == "__main__":
    main()
