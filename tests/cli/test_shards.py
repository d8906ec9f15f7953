"""`summarize --shard`, and the script that runs a shard on each rank."""

import csv
import json

import pytest
from commands import mixlingual
from hypothesis import given
from hypothesis import strategies as st
from scripts import ROOT, run

from fairseq_mixlingual.files.shards import Shard


@given(st.integers(0, 300), st.integers(1, 40))
def test_the_shards_have_each_text_once_in_order_and_evenly(count, total):
    parts = [Shard(number, total).of(count) for number in range(1, total + 1)]
    assert [place for part in parts for place in part] == list(range(count))
    assert max(map(len, parts)) - min(map(len, parts)) <= 1


@pytest.fixture
def inputs(corpus, tmp_path):
    texts = (corpus / "synthetic.en-zh.test.source").read_text().splitlines()[:5]
    (tmp_path / "lines.txt").write_text("\n".join([*texts[:3], "", *texts[3:]]))
    records = [{"text": text, **({"late": 1} if text == texts[-1] else {})} for text in texts]
    (tmp_path / "five.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
    with open(tmp_path / "one.csv", "w", newline="") as file:
        csv.writer(file).writerows([["id", "text"], ["007", texts[0]]])
    (tmp_path / "folder").mkdir()
    for number, text in enumerate(texts):
        (tmp_path / f"folder/{number}.txt").write_text(text)
    return tmp_path


@pytest.mark.parametrize(
    ("name", "ending"),
    [("lines.txt", "txt"), ("five.jsonl", "csv"), ("one.csv", "tsv"), ("folder", "jsonl")],
)
def test_two_shards_give_the_bytes_of_one_run(finetuned, inputs, name, ending):
    def written(*flags):
        field = ["--field", "text"] * name.endswith((".jsonl", ".csv"))
        output = inputs / f"out.{ending}"
        mixlingual(
            "summarize",
            finetuned,
            "--raw",
            "--input",
            inputs / name,
            *field,
            "--output",
            output,
            *flags,
        )
        return output.read_bytes()

    assert written("--shard", "1/2") + written("--shard", "2/2") == written()


def test_a_shard_names_a_line_by_its_place_in_the_whole_input(finetuned, inputs):
    french = "Le conseil municipal a voté lundi pour la reconstruction du vieux pont de la ville."
    text = f"{(inputs / 'lines.txt').read_text()}\n{french}\n"
    done = mixlingual("summarize", finetuned, "--shard", "3/3", stdin=text, check=False)
    assert done.out.count("\n") == 3 and "standard input, line 7: it is in French" in done.err


@pytest.mark.parametrize("shard", ["0/2", "3/2", "2", "1/0", "a/b"])
def test_a_wrong_shard_is_refused_before_the_model_is_opened(shard):
    assert "K from 1 to N" in mixlingual("summarize", "no.pt", "--shard", shard, check=False).error


@pytest.mark.slow
def test_the_last_rank_joins_the_parts_and_a_finished_one_is_not_run_again(finetuned, inputs):
    output, flags = inputs / "all.txt", [finetuned, "--raw", "--input", inputs / "lines.txt"]
    script = ROOT / "shell/summarize_sharded.sh"
    first, again = (run(script, output, *flags, RANK=1, WORLD_SIZE=2, cwd=inputs) for _ in range(2))
    assert "summarizing" in first.stderr and not again.stderr and not output.exists()
    (inputs / "slurm-1.out").write_text("A job's log grows in its working folder.\n")
    run(script, output, *flags, RANK=0, WORLD_SIZE=2, cwd=inputs)
    assert output.read_text() == mixlingual("summarize", *flags).out
    assert not list(inputs.glob("all.txt.*"))
    assert "is an input" in run(script, flags[-1], *flags, check=False).stderr
