"""Compare the words that are read from each paper's PDF with those of its XML.

The folder is data/Training-Set-2018 of github.com/WING-NUS/scisumm-corpus.
"""

import argparse
import html
import re
from collections import Counter
from pathlib import Path
from statistics import fmean

import pypdfium2

from fairseq_mixlingual.files.documents.reading import read_document
from fairseq_mixlingual.text.words import split_words


def overlap(text: str, wanted: str, n: int) -> float:
    """The F1 of their word n-grams. Bigrams show whether the order is right."""
    found, true = (
        Counter(zip(*(words[start:] for start in range(n)), strict=False))
        for words in (split_words(text, "en"), split_words(wanted, "en"))
    )
    return 2 * (found & true).total() / (found.total() + true.total())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("papers", type=Path)
    scores: dict[str, list[tuple[float, float]]] = {"ours": [], "pdfium's own text": []}
    for xml in sorted(parser.parse_args().papers.glob("*/Reference_XML/*.xml")):
        pdf = next(xml.parents[1].rglob(f"{xml.stem}.pdf"))
        sentences = re.findall(r"<S [^>]*>(.*?)</S>", xml.read_text("utf-8", "replace"), re.DOTALL)
        wanted, document = html.unescape(" ".join(sentences)), read_document(pdf, None)
        plain = " ".join(
            page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(pdf)
        )
        for found, text in zip(scores.values(), (document.text, plain), strict=True):
            found.append((overlap(text, wanted, 1), overlap(text, wanted, 2)))
        print(f"{xml.stem}: {scores['ours'][-1][0]:.3f} {document.problem or document.title}")
    for name, found in scores.items():
        words, bigrams = map(fmean, zip(*found, strict=True))
        print(f"{name}: F1 {words:.3f} of words and {bigrams:.3f} of bigrams, {len(found)} papers")


if __name__ == "__main__":
    main()
