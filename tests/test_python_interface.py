"""Each command is one call from Python, whose errors name arguments rather than flags."""

import json
import sys

import pytest
from commands import mixlingual

import fairseq_mixlingual
from fairseq_mixlingual import (
    InputError,
    Summarizer,
    baseline,
    export,
    import_model,
    report,
    translate_corpus,
)
from fairseq_mixlingual.errors import with_argument_names

ARTICLES = [
    "Sales grew in Lima. Costs fell in Oslo.",
    "A storm closed the bridge. Nobody was hurt.",
]
REFERENCES = ["Sales grew.", "A storm closed the bridge."]


def test_every_public_name_is_documented():
    assert all(getattr(fairseq_mixlingual, name).__doc__ for name in fairseq_mixlingual.__all__)


def test_baselines_are_lists_of_texts(pretrained):
    assert baseline("lead", ARTICLES, "en", words=2) == ["Sales grew", "A storm"]
    assert baseline("constant", ARTICLES, "en", references=["a b", "a c", "a b"]) == ["a b"] * 2
    found = baseline("tltran", ARTICLES, "en", target_lang="zh", checkpoint=pretrained, raw=True)
    expected = Summarizer.load(pretrained).summarize(
        ARTICLES, "zh", source_lang="en", translator=pretrained, raw=True
    )
    assert found == expected and all(found)


def test_a_report_takes_lists(tmp_path):
    outputs = {"mine": REFERENCES, "lead": baseline("lead", ARTICLES, "en", words=1)}
    table = report(output=tmp_path / "table.md", references=REFERENCES, outputs=outputs, lang="en")
    assert "| mine | **100.0** " in table.read_text()


def test_a_public_model_is_imported_and_exported(public, tmp_path):
    folder = export(import_model(public("bart"), tmp_path / "bart.pt"), tmp_path / "fast")
    ours, theirs = (
        Summarizer.load(each).summarize(ARTICLES, raw=True) for each in (folder, public("bart"))
    )
    assert ours == theirs


def test_a_corpus_is_translated(tmp_path):
    (tmp_path / "a.jsonl").write_text(
        json.dumps({"text": ARTICLES[0], "title": "Sales grew."}) + "\n"
    )
    (tmp_path / "mt.py").write_text("import sys\nfor _ in sys.stdin: print('Der Umsatz wuchs.')")
    options = {"fields": ["text", "title"], "lang": "en", "into": "de", "no_filter": True}
    command = f"{sys.executable} {tmp_path / 'mt.py'}"
    assert (
        translate_corpus(tmp_path / "a.jsonl", tmp_path / "out", translator=command, **options)[
            "kept"
        ]
        == 1
    )
    assert json.loads((tmp_path / "out/pairs.jsonl").read_text())["target"] == "Der Umsatz wuchs."


def test_the_same_mistake_names_an_argument_in_python_and_a_flag_in_the_command(
    finetuned, tmp_path
):
    with pytest.raises(InputError, match="`min_len` 9 is over `max_len` 3"):
        Summarizer.load(finetuned).summarize(ARTICLES, min_len=9, max_len=3)
    flags = ["--min-len", 9, "--max-len", 3]
    assert (
        "--min-len 9 is over --max-len 3"
        in mixlingual("summarize", finetuned, *flags, check=False).error
    )

    with pytest.raises(InputError, match="`precision` int8 is for CTranslate2"):
        export(finetuned, tmp_path, format="transformers", precision="int8")
    flags = ["--format", "transformers", "--precision", "int8"]
    assert (
        "--precision int8 is for"
        in mixlingual("export", finetuned, tmp_path, *flags, check=False).error
    )


def test_paths_commands_and_fairseqs_flags_keep_their_dashes():
    message = "a/--beam and my--beam: correct -s or --beam, run `x --beam`, or drop --save-dir"
    expected = (
        "a/--beam and my--beam: correct `source_lang` or `beam`, run `x --beam`, or drop --save-dir"
    )
    assert with_argument_names(message, {"beam", "source_lang"}) == expected
