"""The readers of Gigaword's Chinese test set, DialogSumX and X-SciTLDR, on their layouts."""

import json
import runpy
import sys

import pytest
from scripts import ROOT, run

from fairseq_mixlingual.preparation.manifest import Manifest
from fairseq_mixlingual.preparation.plan import plan_corpora

FORM = runpy.run_path(str(ROOT / "preprocess/_gigaword_form.py"))


def write(path, *lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    texts = (each if isinstance(each, str) else json.dumps(each) for each in lines)
    path.write_text("".join(f"{text}\n" for text in texts), encoding="utf-8")


def convert(script, *args, check=True):
    return run(sys.executable, ROOT / f"preprocess/{script}.py", *args, check=check)


def read(path):
    return path.read_text(encoding="utf-8").splitlines()


def leaks(out):
    plans = plan_corpora(Manifest.load(out / "corpora.yaml"), out / "bin", 1)
    return {plan.entry.name: plan.counts["leaks"] for plan in plans if "train" in plan.scans}


@pytest.mark.parametrize(
    ("lang", "text", "wanted"),
    [
        ("english", "Acme Corp. won't pay $1,200.50.", "acme corp. wo n't pay $ #,###.## ."),
        ("english", "U.S.-led talks (day 2) fail", "us-led talks -lrb- day # -rrb- fail"),
        ("english", "O’Hara’s “big win” in the U.S.", "o'hara 's `` big win '' in the us"),
        ("english", 'Up 3 pct, he said: "Good."', "up # percent , he said : `` good . ''"),
        (
            "chinese",
            "港口 于 ## 日 <unk> 重开 （ new port ） 。",
            "港口于##日UNK重开（new port）。",
        ),
        ("chinese", "GDP 增长了３.5%。", "gdp增长了#.#%。"),
    ],
)
def test_text_gets_the_form_of_gigawords_test_set(lang, text, wanted):
    assert FORM[lang](text) == wanted


def test_cased_text_differs_only_in_its_capitals():
    text = "UNKNOWN men in U.S.-led talks won't pay 3 pct to the U.N."
    cased = FORM["english"](text, cased=True)
    assert cased == "UNKNOWN men in US-led talks wo n't pay # percent to the UN"
    assert cased.lower() == FORM["english"](text)


def test_reuters_and_parallel_text_join_gigawords_valid_and_test_sets(tmp_path):
    clone, reuters, out = tmp_path / "clone/test-data", tmp_path / "reuters", tmp_path / "out"
    leaked = "the old harbour bridge will open again in may , the town council said ."
    for split, english in [("valid", "the <unk> ferry sank ."), ("test", leaked)]:
        write(clone / f"gigaword-data/{split}.src.ch", f"大桥 将 于 # 月 重开 {split}")
        write(clone / f"gigaword-data/{split}.src.en", english)
        write(clone / f"gigaword-data/{split}.tgt.en", f"<unk> {split} news")
    write(clone / "duc2004-data/test.src.ch", "另 一个 语料库")
    lead = "Acme Corp. ( 6001.T ) and Zed Inc ZED.N said on Monday that\nsales rose 12 percent."
    stories = [
        ("UPDATE 2-Acme, Zed sales up 12 pct", f"{lead} Shares fell."),
        ("Acme, Zed sales up 12 pct", lead),
        ("Nothing in common here", lead.replace("Monday", "Friday")),
        (
            "Bridge to open soon",
            "The old harbour bridge will open again in May, the town council said.",
        ),
    ]
    for number, (headline, text) in enumerate(stories):
        header = [f"-- {headline}", "-- ", "-- Mon Jan 8, 2007", "-- http://example.com/a", "", " "]
        write(
            reuters / f"news/20070108/{number}",
            *header,
            f" OSLO  (Reuters) - {text} ",
            "",
            " More.",
        )
    write(reuters / "news/20070108/empty")
    write(tmp_path / "pairs.csv", "zh,en", "他 25 岁。,He is 25.", ",Nothing")
    convert("news", clone.parent, reuters, out, "--parallel", tmp_path / "pairs.csv")

    assert read(out / "reuters.source") == [
        "acme corp. and zed inc said on monday that sales rose ## percent .",
        leaked,
    ]
    assert read(out / "reuters.target")[0] == "acme , zed sales up ## percent"
    assert read(out / "test.source") == ["大桥将于#月重开test"]
    assert read(out / "valid.english") + read(out / "valid.target") == [
        "the UNK ferry sank .",
        "UNK valid news",
    ]
    assert read(out / "parallel.zh") + read(out / "parallel.en") == ["他##岁。", "he is ## ."]
    assert leaks(out) == {"parallel": 0, "headlines": 1}
    assert "no Reuters stories" in convert("news", clone, clone, out, check=False).stderr


def test_dialogsumx_gives_pairs_english_summaries_and_summary_pairs(tmp_path):
    def dialogue(n):
        texts = {"en_dialogue": f"#Person1#: Room {n}?\n#Person2#: Yes.", "en_summary": f"Room {n}"}
        return texts | {"fr_summary": f"Chambre {n}", "uk_summary": f"Кімната {n}"}

    for split, numbers in [("train", [1, 2, 4]), ("dev", [3]), ("test", [4])]:
        write(tmp_path / f"clone/data/dialogsumx.{split}.jsonl", *map(dialogue, numbers))
    convert("dialogsumx", tmp_path / "clone", out := tmp_path / "out", "--lang", "uk")
    assert read(out / "valid.source") == ["#Person1#: Room 3? #Person2#: Yes."]
    assert read(out / "valid.target") + read(out / "valid.english") == ["Кімната 3", "Room 3"]
    assert read(out / "train.english") == ["Room 1", "Room 2"]
    assert leaks(out) == {"dialogsumx": 0, "english": 0, "summaries": 0, "text": 0}
    failed = convert("dialogsumx", tmp_path / "clone", out, "--lang", "zh", check=False)
    assert "train.jsonl, line 1: no field 'zh_summary'" in failed.stderr


def test_dialogsumx_drops_the_summaries_of_a_near_copy_of_a_test_dialogue(tmp_path):
    taxi = (
        "#Person1#: To the railway station, please. #Person2#: Are you in a hurry? #Person1#: No, "
        "my train leaves at six. #Person2#: Then I will drive slowly, since the roads are wet."
    )
    cake = "#Person1#: I have baked a cake for your birthday. #Person2#: Sorry, I am on a diet."
    splits = {
        "train": [(taxi.replace("six", "seven"), "A taxi", "Un taxi"), (cake, "Cake", "Gâteau")],
        "dev": [("#Person1#: Hello.", "A greeting", "Un salut")],
        "test": [(taxi, "To the station", "À la gare")],
    }
    for split, rows in splits.items():
        fields = "en_dialogue", "en_summary", "fr_summary"
        records = (dict(zip(fields, row, strict=True)) for row in rows)
        write(tmp_path / f"clone/data/dialogsumx.{split}.jsonl", *records)
    convert("dialogsumx", tmp_path / "clone", out := tmp_path / "out")
    assert read(out / "train.english") + read(out / "train.target") == ["Cake", "Gâteau"]


def test_xscitldr_keeps_every_reference_and_parts_joined_sentences(tmp_path):
    data, out = tmp_path / "clone/data", tmp_path / "out"
    abstracts = {
        "train": [("We use PyTorch.It is fast (v2.1).A test.", ["Schnell"]), ("Same.", ["Gleich"])],
        "val": [("We prune.", ["Beschnitt"])],
        "test": [("Same.", ["Eins"]), ("We scale.\n", ["Zwei", "Drei", "Vier"])],
    }
    for split, rows in abstracts.items():
        for lang in ("de", "it"):
            records = ({"source": source, "target": targets} for source, targets in rows)
            write(data / f"postedit/{lang}/{split}.jsonl", *records)
    write(data / "abst_mt/de/train.source", "We use it.It is fast.")
    write(data / "abst_mt/de/train.target", "Wir nutzen es. Es ist schnell.")
    convert("xscitldr", data.parent, out, "--auxiliary")

    assert read(out / "train.source")[0] == "We use PyTorch. It is fast (v2.1). A test."
    references = [read(path) for path in sorted(out.glob("test.target*"))]
    assert references == [["Eins", "Zwei"], ["", "Drei"], ["", "Vier"]]
    assert read(out / "abstracts.en") == ["We use it.", "It is fast.", ""]
    made = [
        entry.kind for entry in Manifest.load(out / "corpora.yaml").entries if entry.machine_made
    ]
    assert made == ["parallel"] and leaks(out)["xscitldr"] == 1
