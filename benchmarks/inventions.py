"""Count the English sentences whose translation has next to nothing in common with a person's.

They are translated with the checks and with `--raw`, as written and in tokenized lower case.
"""

import argparse
import re
from pathlib import Path

from sacrebleu import corpus_chrf, sentence_chrf

from fairseq_mixlingual import Summarizer

UNLIKE = 25  # chrF; two unrelated sentences of a language score about 15


def tokenized(sentence: str) -> str:
    marks = r"""n't|'(?:s|re|ve)\b|[,.;:!?](?![^\s"])|[()"$%]"""
    return " ".join(re.sub(marks, r" \g<0> ", sentence.lower()).split())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentences", type=Path, help="English, one a line")
    parser.add_argument("references", type=Path, help="their translations")
    parser.add_argument("--lang", default="de", help="of the references (%(default)s)")
    parser.add_argument("--model", default="google-t5/t5-base")
    parser.add_argument("--precision")
    args = parser.parse_args()

    sentences = args.sentences.read_text("utf-8").splitlines()
    references = args.references.read_text("utf-8").splitlines()
    translator = Summarizer.load(args.model, precision=args.precision)
    for form, texts in ("as written", sentences), ("tokenized", list(map(tokenized, sentences))):
        for raw in (True, False):
            found = translator.details(texts, args.lang, source_lang="en", objective="mt", raw=raw)
            pairs = [(each.text, own) for each, own in zip(found, references, strict=True)]
            unlike = sum(sentence_chrf(text, [own]).score < UNLIKE for text, own in pairs if text)
            chrf = corpus_chrf([each.text for each in found], [references]).score
            withheld = sum(each.is_withheld for each in found)
            title = f"{form}, --raw" if raw else form
            print(f"{title}: chrF {chrf:.1f}, {unlike} unlike, {withheld} withheld", flush=True)


if __name__ == "__main__":
    main()
