"""Count the faults in the README's summaries, by default and with `--raw`.

The texts are the 50 articles of SumCoT that keep their letter case, and every 40th sentence of
NTREX. bart-large-cnn summarizes them, and t5-small translates the summaries into German. Except
for numbers, the faults are found by rules of this script, and not by those of the pipeline.
"""

import argparse
import json
import re
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import py3langid
import wordfreq

from fairseq_mixlingual import Summarizer, score
from fairseq_mixlingual.files.lines import read_lines
from fairseq_mixlingual.pipeline.summary import Summary
from fairseq_mixlingual.text.identification import other_language
from fairseq_mixlingual.text.numbers import SourceNumbers
from fairseq_mixlingual.text.sentences import split_sentences

NTREX = {"en": "src.eng", "de": "ref.deu", "fr": "ref.fra", "zh": "ref.zho-CN"}
STOP = re.compile(r"""[.!?…]['"’”“»)\] ]*$""")


def is_cut(text: str, summary: Summary) -> bool:
    """A headline that came back without a full stop is whole."""
    return not STOP.search(summary.text) and bool(STOP.search(text))


def is_in_another_language(text: str, summary: Summary) -> bool:
    sentences = [each for each in split_sentences(summary.text, "de") if len(each.split()) >= 6]
    return any(py3langid.classify(each)[0] == "en" for each in sentences)


def loops(text: str, summary: Summary) -> bool:
    words = re.findall(r"\w+", summary.text.lower())
    thrice = (
        max(Counter(zip(words, words[1:], words[2:], words[3:], strict=False)).values(), default=0)
        >= 3
    )
    return thrice or bool(re.search(r"\b(\w+(?: \w+){2,}) \1\b|\b(\w+) \2 \2\b", " ".join(words)))


def loses_a_character(text: str, summary: Summary) -> bool:
    """A word of the text without its accented letters, or a German one without its Ä or Ö."""
    own = set(re.findall(r"\w+", text))
    stripped = {word.encode("ascii", "ignore").decode() for word in own if not word.isascii()}
    for word in set(re.findall(r"\w{3,}", summary.text)) - own:
        whole = max(wordfreq.word_frequency(letter + word, "de") for letter in "äö")
        if word in stripped or whole > 10 * wordfreq.word_frequency(word, "de"):
            return True
    return "\ufffd" in summary.text


def loses_a_sentence(text: str, summary: Summary) -> bool:
    """The pipeline says so, or the translation has fewer sentences and is much shorter."""
    if any("left out" in problem.message for problem in summary.problems):
        return True
    pivot = summary.pivot or ""
    is_fewer = len(split_sentences(summary.text, "de")) < len(split_sentences(pivot, "en"))
    return len(summary.text) < (0.9 if is_fewer else 0.6) * len(pivot)


def invents_a_number(text: str, summary: Summary) -> bool:
    return bool(SourceNumbers(text, "en").lacks(summary.text, "de"))


def adds_sentences(text: str, summary: Summary) -> bool:
    return len(summary.pivot or "") > 1.2 * len(text)


FAULTS: dict[str, Callable[[str, Summary], bool]] = {
    "empty": lambda text, summary: not summary.text.strip(),
    "cut": is_cut,
    "wrong language": is_in_another_language,
    "looping": loops,
    "lost character": loses_a_character,
    "lost sentence": loses_a_sentence,
    "invented number": invents_a_number,
    "longer than its text": adds_sentences,
}


def faults_of(text: str, summary: Summary) -> list[str]:
    if summary.is_withheld:
        return ["withheld"]
    return [name for name, has_fault in FAULTS.items() if has_fault(text, summary)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sumcot", type=Path, help="SumCoT's data/cnndm_element_aware.json")
    parser.add_argument("ntrex", type=Path, help="the folder of NTREX's newstest2019 files")
    parser.add_argument("--summarizer", default="facebook/bart-large-cnn")
    parser.add_argument("--translator", default="google-t5/t5-small")
    parser.add_argument("--articles", type=int, default=50, help="how many of them to use")
    parser.add_argument("--outputs", type=Path, help="a JSON Lines file for all outputs, to read")
    args = parser.parse_args()

    stories = json.loads(args.sumcot.read_text("utf-8"))["cnndm"]
    stories = [each for each in stories if not each["src"].islower()][: args.articles]
    ntrex = {
        lang: list(read_lines(args.ntrex / f"newstest2019-{name}.txt"))
        for lang, name in NTREX.items()
    }
    sets = {"articles": [each["src"] for each in stories], "sentences": ntrex["en"][::40]}
    references = [each["original_summary"] for each in stories]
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
                found = faults_of(text, summary)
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
