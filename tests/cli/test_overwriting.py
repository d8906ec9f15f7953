"""No command writes over what it reads."""

import os
import shlex
import shutil
import subprocess
from dataclasses import asdict

import pytest
from scripts import ROOT

from fairseq_mixlingual.cli import main
from fairseq_mixlingual.training.recipe import Recipe
from fairseq_mixlingual.training.run_folder import RunFolder

CORPUS = "data-bin/summaries/en-zh/news"
SHARD = f"{CORPUS}/valid.source-target.source.bin"
QUICKLY = " --gen-subset valid --beam 1 --max-len-b 3"  # the data-bin has no test split
MANIFEST = "languages: [en, zh]\ncorpora: [{{kind: monolingual, lang: en, train: {}}}]"


@pytest.fixture
def files(tmp_path, monkeypatch):
    """A folder of inputs. The test fails if any of them changes."""
    stored = ROOT / "tests/stored"
    for name in ("format1/data-bin", "format1/export", "format2/transformers"):
        shutil.copytree(stored / name, tmp_path / name.partition("/")[2])
    monkeypatch.chdir(tmp_path)
    for name in ("model.pt", "out.log"):
        shutil.copy(stored / "format1/mixlingual.pt", name)
    (tmp_path / "data-bin/.prepare/keys").mkdir(parents=True)
    (tmp_path / "data-bin/.prepare/lock").touch()
    for name in ("text", "data-bin/.prepare/keys/text"):
        (tmp_path / name).write_text("A cat sat.\nA dog ran.\n")
    for name, text in [("corpora.yaml", "text"), ("inside.yaml", "data-bin/.prepare/keys/text")]:
        (tmp_path / name).write_text(MANIFEST.format(text))
    os.symlink("text", "soft")
    os.link("text", "hard")
    os.symlink("export/model.bin", "weights")

    def snapshot():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before = snapshot()
    yield tmp_path
    assert snapshot() == before


@pytest.mark.parametrize(
    "command",
    [
        "encode data-bin --lang en --input text --output text",
        "encode data-bin --lang en --input 'tex*' --output soft",
        "encode data-bin --lang en --input soft --output hard",
        "encode data-bin --lang en --input text --output data-bin/vocabulary.json",
        f"encode data-bin --lang en --input text --output {SHARD}",
        "summarize export --input text --output export/model.bin",
        "summarize export --input text --output weights",
        "summarize model.pt --translator export --input text --output export/mixlingual.json",
        "summarize transformers --input text --output transformers/tokenizer.json",
        "baseline tetran --source-lang en --target-lang zh --translator model.pt --input text "
        "--output model.pt",
        "import transformers corpora.yaml --trim-to corpora.yaml",
        "import transformers soft --trim-to corpora.yaml",
        "import export weights",
        "export transformers transformers/../transformers --format transformers",
        "average model.pt out.log --output ./out.log",
        "add-language corpora.yaml data-bin --lang en --checkpoint model.pt --output text",
        f"add-language corpora.yaml data-bin --lang en --checkpoint model.pt --output {SHARD}",
        "prepare inside.yaml data-bin",
    ],
)
def test_an_input_is_refused_as_the_output(files, capsys, command):
    assert main(shlex.split(command)) == 1
    assert "is an input" in capsys.readouterr().err


@pytest.mark.parametrize(
    "command",
    [
        "mixlingual baseline lead --lang en --output text < text",
        "mixlingual baseline lead --lang en --input /dev/stdin --output soft < text",
        "mixlingual baseline lead --lang en --input text >> hard",
        "mixlingual score --ref text --hyp soft --lang en >> text",
        "mixlingual inspect model.pt >> model.pt",
        "mixlingual decode data-bin summaries valid source >> data-bin/dict.txt",
        "generate.sh data-bin model.pt en zh model.pt",
        "generate.sh data-bin model.pt:out.log en zh out",
        "generate.sh data-bin out.log en zh model.pt --path=model.pt",
        f"generate_sharded.sh 2 data-bin model.pt en zh {SHARD}",
    ],
)
def test_redirects_and_scripts_are_checked_too(files, command):
    assert " an input" in refusal(command + QUICKLY * command.startswith("generate"))


@pytest.mark.parametrize("output", ["export", "new/"])
@pytest.mark.parametrize("script", ["generate.sh", "generate_sharded.sh 2"])
def test_a_folder_is_refused_as_a_scripts_output(files, script, output):
    assert "is a folder" in refusal(f"{script} data-bin model.pt en zh {output}{QUICKLY}")


def test_a_scripts_output_is_not_replaced_by_no_summaries(files):
    assert "no summaries" in refusal(f"python3 '{ROOT}/shell/_summaries.py' text -- echo S-0")


def refusal(command):
    environment = os.environ | {"PATH": f"{ROOT / 'shell'}:{os.environ['PATH']}"}
    result = subprocess.run(["bash", "-c", command], env=environment, capture_output=True)
    (line,) = result.stderr.decode().splitlines()
    assert result.returncode == 1 and line.startswith("error: ")
    return line


def test_other_files_may_be_kept_in_a_models_folder(files):
    (output := files / "export/summaries.txt").write_text("old")
    assert main(["summarize", "export", "--raw", "--input", "text", "--output", str(output)]) == 0
    assert len(output.read_text().splitlines()) == 2
    output.unlink()


def test_translations_do_not_replace_the_pairs_that_they_come_from(tmp_path, capsys):
    (tmp_path / ".translations").touch()
    (pairs := tmp_path / "pairs.jsonl").write_text('{"source": "A cat sat.", "target": "A cat."}')
    flags = ["--fields", "source,target", "--lang", "en", "--into", "de", "--translator", "cat"]
    assert main(["translate-corpus", str(pairs), str(tmp_path), *flags, "--no-filter"]) == 1
    assert "pairs.jsonl is an input" in capsys.readouterr().err


def test_a_run_is_not_trained_on_a_file_that_it_writes(tmp_path, corpus, capsys):
    RunFolder(tmp_path).begin({}, asdict(Recipe([], 800, 20, 1000)))
    (text := tmp_path / "train.log").write_text("A cat sat.\n")
    flags = ["-s", "en", "-t", "zh", "--from", "scratch", "--monolingual", "en", text, "--dry-run"]
    assert main(list(map(str, ["train", corpus / "corpora.yaml", tmp_path, *flags]))) == 1
    assert "train.log is an input" in capsys.readouterr().err
