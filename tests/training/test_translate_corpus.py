"""`mixlingual translate-corpus`, and the machine-made pairs in `prepare` and `train`."""

import csv
import json
import os
import random
import shutil
import subprocess
import time
from dataclasses import replace

import pytest
from commands import mixlingual

import fairseq_mixlingual
from fairseq_mixlingual import InputError, Summarizer
from fairseq_mixlingual.databin.corpus import Corpus
from fairseq_mixlingual.evaluation.scoring.rouge import Rouge
from fairseq_mixlingual.training.corpora import pairs_in
from fairseq_mixlingual.training.translation.corpus import Translation, write_translation
from fairseq_mixlingual.training.translation.round_trip import RoundTrip, RoundTripFilter
from fairseq_mixlingual.training.translation.translators import Translators

KILLS = int(os.environ.get("MIXLINGUAL_KILLS", 2))
# Into a "Russian" that only changes the letters. The way back loses every word with a z.
LATIN, CYRILLIC = "abcdefghijklmnopqrstuvwxyz", "абцдефгхийклмнопярстувшжыз"
THERE = f"env LC_ALL=C.UTF-8 sed y/{LATIN}/{CYRILLIC}/"
BACK = f"env LC_ALL=C.UTF-8 sed -E -e y/{CYRILLIC}/{LATIN}/ -e 's/[a-z]*z[a-z]*//g'"
ROWS = [
    ("The bridge is shut.\nIt will open in May.", "bridge opens in may"),
    ("A quiz was held.", "lazy zebras puzzle judges"),
    ("", "no article"),
    ("=Prices rose.", "prices rose. shops are empty. dozens freeze."),
    ("It was a good year.", "1984"),
]


def russian(text):
    return text.translate(str.maketrans(LATIN, CYRILLIC))


def records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def write_table(path, rows):
    with open(path, "w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=";").writerows([("Text", "Title"), *rows])
    return path


@pytest.fixture
def job(tmp_path):
    source = pairs_in([write_table(tmp_path / "news.csv", ROWS)], ["text", "title"], None, None)
    return Translation(source, "en", "ru", "summary", Translators(THERE, BACK), chunk_size=20)


def english(corpus, count):
    sides = (corpus / f"synthetic.en-en.train.{side}" for side in ("source", "target"))
    return list(zip(*(path.read_text().splitlines()[:count] for path in sides), strict=True))


def test_the_command_keeps_what_survives_the_round_trip_and_says_why_the_rest_went(tmp_path):
    table, out = write_table(tmp_path / "news.csv", ROWS), tmp_path / "my pairs"
    flags = ["--fields", "text,title", "--lang", "en", "--into", "ru", "--translator", THERE]
    printed = mixlingual("translate-corpus", table, out, *flags, "--back-translator", BACK).out
    assert "kept 2 of 5 pairs (40.0%), 1 had an empty side" in printed
    assert records(out / "pairs.jsonl") == [
        {"source": ROWS[n][0], "target": russian(ROWS[n][1]), "row": n + 1} for n in (0, 3)
    ]
    rejected = records(out / "rejected.jsonl")
    reasons = [(each["row"], each["reason"]) for each in rejected]
    assert reasons == [(2, "round_trip"), (3, "empty"), (5, "untranslated")]
    assert rejected[0]["sentences"][0]["back"] == "judges"
    assert json.loads((out / "report.json").read_text())["rejected"]["round_trip"] == 1


def test_the_article_can_be_the_side_that_is_translated(job, tmp_path):
    job = replace(job, side="article", translators=Translators(THERE, round_trip=False))
    report = write_translation(job, tmp_path / "out", False)
    assert (report["source_lang"], report["target_lang"], report["kept"]) == ("ru", "en", 4)
    first = records(tmp_path / "out/pairs.jsonl")[0]
    assert first["source"] == russian(ROWS[0][0]).replace("\n", " ")
    assert first["target"] == ROWS[0][1]


@pytest.mark.parametrize(
    ("backs", "fault"),
    [
        (["a b c d e"], None),
        (["a b x y z"], "round_trip"),  # ROUGE-1 is 40
        (["a b c y z"], None),  # 60 and 50
        (["e d c b a"], "round_trip"),  # ROUGE-2 is 0
        (["a b c d e", "x", "a b c d e"], None),
        (["a b c d e", "x"], "round_trip"),
    ],
)
def test_two_thirds_of_the_sentences_must_reach_both_thresholds(backs, fault):
    sentences = [RoundTrip("a b c d e", "а б в", back) for back in backs]
    assert RoundTripFilter(Rouge("en"), "ru", 45, 20).fault(sentences) == fault


def test_one_word_can_pass_but_a_copy_or_a_gap_cannot():
    fault = RoundTripFilter(Rouge("en"), "de", 45, 20).fault
    assert fault([RoundTrip("Thanks.", "Danke schön.", "thanks")]) is None
    text = "The council will rebuild the old bridge"
    assert fault([RoundTrip(text, f"{text} next year", text)]) == "untranslated"
    assert fault([RoundTrip(text, "", None), RoundTrip("Yes.", "Ja.", None)]) == "incomplete"


def test_a_journal_cut_at_any_byte_gives_the_same_folder(job, tmp_path):
    write_translation(job, tmp_path / "whole", False)
    wanted = contents(tmp_path / "whole")
    journal = wanted[".translations"]
    ends = [n + 1 for n, byte in enumerate(journal) if byte == ord("\n")]
    assert len(ends) > 3
    for size in {0, *ends, *(end - 1 for end in ends), *range(1, len(journal), 97)}:
        (out := tmp_path / str(size)).mkdir()
        (out / ".translations").write_bytes(journal[:size])
        (out / ".pairs.jsonl.1.partial").write_text("half a li")
        write_translation(job, out, False)
        assert contents(out) == wanted


def test_other_thresholds_translate_nothing_again_and_other_data_is_refused(job, tmp_path):
    counted = f"sh -c 'echo >>{tmp_path}/calls; {THERE}'"
    job, out = replace(job, translators=Translators(counted, BACK)), tmp_path / "out"
    assert write_translation(job, out, False)["kept"] == 2
    calls = (tmp_path / "calls").read_text()
    assert write_translation(replace(job, min_rouge1=0, min_rouge2=0), out, False)["kept"] == 3
    assert (tmp_path / "calls").read_text() == calls

    before = contents(out)
    other = pairs_in([write_table(tmp_path / "b.csv", ROWS[:4])], ["text", "title"], None, None)
    for change, name in [
        ({"source": other}, "data"),
        ({"translators": Translators(THERE, BACK)}, "--translator"),
        ({"side": "article"}, "languages"),
    ]:
        with pytest.raises(InputError, match=f"translated with other {name}"):
            write_translation(replace(job, **change), out, False)
    assert contents(out) == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"into": "eng"}, "in en already"),
        ({"lang": "ru", "into": "en"}, "is in English, not Russian"),
        ({"min_rouge1": 0.45}, "out of 100"),
        ({"translators": Translators("false", BACK)}, "exited with status 1"),
        ({"translators": Translators("cat", "cat")}, "kept 0 of 5.*4 came out in the wrong"),
    ],
)
def test_a_mistake_leaves_no_manifest(job, tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        write_translation(replace(job, **change), tmp_path / "out", False)
    assert not (tmp_path / "out/corpora.yaml").exists()


def test_a_foreign_folder_and_a_translator_with_no_way_back_are_refused(job, public, tmp_path):
    with pytest.raises(InputError, match="something other than translations"):
        write_translation(job, tmp_path, False)
    with pytest.raises(InputError, match="a command does not translate back"):
        Translators(THERE)
    one_way = replace(job, into="de", translators=Translators(str(public("t5"))))
    with pytest.raises(InputError, match="does not translate German back into English"):
        write_translation(one_way, tmp_path / "out", False)


def test_a_model_translates_there_and_back(corpus, pretrained, tmp_path):
    rows = english(corpus, 12)
    source = pairs_in([write_table(tmp_path / "en.csv", rows)], ["text", "title"], None, None)
    job = Translation(source, "en", "zh", "summary", Translators(str(pretrained), beam=1))
    write_translation(job, tmp_path / "out", False)
    kept = records(tmp_path / "out/pairs.jsonl")
    summaries = [rows[each["row"] - 1][1] for each in kept]
    route = {"objective": "mt", "source_lang": "en", "target_lang": "zh"}
    wanted = Summarizer.load(pretrained).summarize(summaries, **route, beam=1)
    assert kept and [each["target"] for each in kept] == wanted


@pytest.mark.slow
def test_killed_at_any_moment_it_ends_as_an_undisturbed_run(corpus, pretrained, tmp_path):
    """MIXLINGUAL_KILLS sets how often."""
    table = write_table(tmp_path / "en.csv", english(corpus, 40 * KILLS))
    flags = ["--fields", "text,title", "--lang", "en", "--into", "zh", "--translator", pretrained]
    flags += ["--beam", 2, "--chunk-size", 200, "--quiet"]
    mixlingual("translate-corpus", table, tmp_path / "whole", *flags)

    command = ["translate-corpus", table, tmp_path / "killed", *flags]
    journal, rng = tmp_path / "killed/.translations", random.Random(0)
    full = (tmp_path / "whole/.translations").stat().st_size
    for size in sorted(rng.sample(range(full), KILLS)):
        with subprocess.Popen(["mixlingual", *map(str, command)]) as process:
            while process.poll() is None and not (
                journal.exists() and journal.stat().st_size > size
            ):
                time.sleep(0.002)
            time.sleep(rng.random() / 50)
            process.kill()
    mixlingual(*command)
    assert contents(tmp_path / "killed") == contents(tmp_path / "whole")


def test_prepare_validates_machine_made_pairs_on_written_ones_or_warns(corpus, tmp_path):
    rows, out = english(corpus, 60), tmp_path / "out"
    source = pairs_in([write_table(tmp_path / "en.csv", rows)], ["text", "title"], None, None)
    job = Translation(source, "en", "ru", "summary", Translators(THERE, round_trip=False))
    write_translation(job, out, False)
    command = ["prepare", out / "corpora.yaml", tmp_path / "bin", "--workers", 1]
    manifest = (out / "corpora.yaml").read_text()
    (out / "corpora.yaml").write_text(f"vocab_size: 600\n{manifest}")
    assert "translated: its valid set is machine-made" in mixlingual(*command).err

    write_table(out / "written.csv", [("It rains.", "Дождь"), ("It snows.", "Снег"), rows[0]])
    written = "- {kind: summaries, langs: [en, ru], valid: written.csv, fields: [text, title]}\n"
    (out / "corpora.yaml").write_text(manifest + written)
    assert "machine-made" not in mixlingual(*command).err
    made = Corpus(tmp_path / "bin/summaries/en-ru/translated")
    assert [len(made.open(split)[0]) for split in ("train", "valid")] == [59, 3]


@pytest.mark.slow
@pytest.mark.parametrize("written", [True, False])
def test_train_makes_pairs_and_says_if_it_tested_on_them(corpus, pretrained, tmp_path, written):
    data = monolingual = write_table(tmp_path / "en.csv", english(corpus, 200))
    options = {"fields": ["text", "title"], "data_lang": "en"}
    if written:  # only a valid and a test set
        data, options = tmp_path / "corpora.yaml", {"summaries": [["en", monolingual]]}
        for split in ("valid", "test"):
            sides = (corpus / f"synthetic.en-zh.{split}.{side}" for side in ("source", "target"))
            lines = (path.read_text().splitlines()[:12] for path in sides)
            write_table(tmp_path / f"{split}.csv", zip(*lines, strict=True))
        entry = "kind: summaries, langs: [en, zh], valid: valid.csv, test: test.csv"
        data.write_text(f"languages: [en, zh]\ncorpora: [{{{entry}, fields: [text, title]}}]")
    options |= {"source_lang": "en", "target_lang": "zh", "start": pretrained, "progress": False}
    options |= {"fairseq_flags": ["--max-update", "2"], "no_filter": True}
    translator = shutil.copy(pretrained, tmp_path / "translator.pt")
    run = tmp_path / "run"
    result = fairseq_mixlingual.train(data, run, translator=translator, **options)

    assert "ms=8,cls=8" in result["command"]
    assert result["machine_made_test"] is not written
    assert ("machine-made" in (run / "report.html").read_text()) is not written
    # How many are held out depends on which translations pass, and so on the processor's rounding.
    tested = [json.loads(line) for line in (run / "test.jsonl").read_text().splitlines()]
    made = (run / "translated/1/pairs.jsonl").read_text()
    assert result["systems"]["model"]["lines"] == len(tested) >= 10
    assert len(tested) == 12 if written else all(pair["target"] in made for pair in tested)
    assert fairseq_mixlingual.train(data, run, translator=translator, **options) == result
    with pytest.raises(InputError, match="other `translator`"):
        fairseq_mixlingual.train(data, run, translator=pretrained, **options)
