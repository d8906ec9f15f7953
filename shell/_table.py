"""Print systems' scores as a Markdown table. Each of the others is tested against the first."""

import argparse

from fairseq_mixlingual.evaluation.report.comparison import TestSet, compare
from fairseq_mixlingual.evaluation.report.comparison_tables import as_document
from fairseq_mixlingual.files.lines import read_lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lang", required=True)
    parser.add_argument("--xlsum", action="store_true", help="use XL-Sum's ROUGE")
    parser.add_argument("--ref", nargs="+", required=True, metavar="FILE")
    parser.add_argument("--system", nargs=2, action="append", metavar=("TITLE", "FILE"))
    args = parser.parse_args()

    references, *further = (list(read_lines(path)) for path in args.ref)
    outputs = {title: list(read_lines(path)) for title, path in args.system}
    test = TestSet(None, references, None, args.lang, outputs, further)
    print(as_document(compare(test, args.xlsum), ".md"), end="")


if __name__ == "__main__":
    main()
