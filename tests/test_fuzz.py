"""No damaged manifest, table or stored file ends in a traceback, a hang or a wrong model."""

import bz2
import gzip
import io
import json
import lzma
import shutil
import sys
from contextlib import redirect_stdout
from dataclasses import asdict
from functools import partial
from pathlib import Path

import pytest
import torch
import yaml
from fuzzing import VALUES, altered, damaged, fuzz
from scripts import ROOT

from fairseq_mixlingual import Summarizer
from fairseq_mixlingual.checkpoints.averaging import average
from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.cli import build_parser, main
from fairseq_mixlingual.files.articles import Articles
from fairseq_mixlingual.files.records import RecordFile
from fairseq_mixlingual.importing.description import describe
from fairseq_mixlingual.importing.opening import open_vocabulary
from fairseq_mixlingual.preparation.manifest import Manifest
from fairseq_mixlingual.training.recipe import Recipe
from fairseq_mixlingual.training.run_folder import RunFolder

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory needs /proc")

STORED = ROOT / "tests/stored"
MANIFEST = b"""languages: [en, zh-Hant, "no"]
vocab_size: 800
shared: &shared {kind: summaries, langs: [en, zh-Hant], weight: 0.5}
corpora:
  - {kind: monolingual, lang: eng, train: "*.txt", encoding: utf-8, format: text}
  - {kind: parallel, langs: [en, "no"], train: [a.txt, b.txt], machine_made: true}
  - <<: *shared
    name: news  # a comment
    train: pairs.csv
    valid: ['pairs.c[s]v']
    fields: [text, title]
  - {<<: [*shared], test: pairs.jsonl, fields: [text, meta.title], lists: split}
"""
RECORDS = [
    {"id": 7, "text": ['He said, "go".', "二。"], "meta": {"title": ["=1+1", "b"], "n": 1.5}},
    {"id": None, "text": ["Three\tfour."], "meta": {"title": ["é"], "n": -2.0}},
]
TABLES = {
    "csv": 'News\r\nid;text;title\r\n7;"He said; ""go"".\n二。";=1+1\r\n\r\n8;Three.;é\r\n',
    "tsv": 'id\ttext\ttitle\n7\t"He said ""go"""\tA\n8\t"Go," he said\t二\n',
    "jsonl": "".join(json.dumps(record) + "\n" for record in RECORDS),
    "txt": "One line.\r\n\n第二行。\n",
}
FIELDS = [["text"], ["text", "title"], ["TEXT", "meta.title"], ["2"], ["2", "3"], []]
COMPRESSORS = [partial(gzip.compress, mtime=0), bz2.compress, partial(lzma.compress, preset=0)]
CODECS = ["gb18030", "utf-16", "utf-32-le", "utf-7", "idna", "punycode", "unicode_escape", "hex"]


def test_manifests(tmp_path):
    for name, kind in [("a.txt", "txt"), ("b.txt", "txt"), ("pairs.csv", "csv")]:
        (tmp_path / name).write_text(TABLES[kind])
    (tmp_path / "pairs.jsonl").write_text(TABLES["jsonl"])
    contents = yaml.safe_load(MANIFEST)
    del contents["shared"]
    words = [*MANIFEST.split(), b"vocabulary: ", b"!!binary ", b"---\n", b"? ", b"%YAML ", b"|\n"]
    values = [*VALUES, *CODECS, "**", "[", "en", "zh-" * 9, "x" * 300, "parquet", "tsv", "2"]

    def read(rng):
        if rng.random() < 0.5:
            text = damaged(MANIFEST, rng, words)
        else:
            text = json.dumps(altered(contents, rng, values)).encode()
        Path("m.yaml").write_bytes(text.translate(None, b"/~"))  # no path may leave the folder
        for entry in Manifest.load(Path("m.yaml")).entries:
            for source in entry.sources.values():
                assert list(source.batches()) and source.fingerprint

    (tmp_path / "m.yaml").write_bytes(MANIFEST)
    assert len(Manifest.load(tmp_path / "m.yaml").entries) == 4
    fuzz(read, 200, tmp_path)


def test_tables(tmp_path):
    pyarrow, parquet = map(pytest.importorskip, ("pyarrow", "pyarrow.parquet"))
    parquet.write_table(pyarrow.Table.from_pylist(RECORDS), stored := io.BytesIO())
    tables = {kind: text.encode() for kind, text in TABLES.items()} | {"parquet": stored.getvalue()}

    def read(rng):
        kind, encoding = rng.choice(list(tables)), rng.choice([None] * 40 + CODECS)
        if kind == "jsonl" and rng.random() < 0.5:
            nested = json.loads("[" * (depth := rng.choice([1, 90, 400, 800])) + "]" * depth)
            data = json.dumps(altered(RECORDS[0], rng, [*VALUES, nested])).encode()
        elif kind != "parquet" and rng.random() < 0.1:
            data = damaged(TABLES[kind].encode(rng.choice(CODECS[:3])), rng)
        else:
            data = damaged(tables[kind], rng)
        if rng.random() < 0.1:
            data = rng.choice(COMPRESSORS)(data)
            data = damaged(data, rng) if rng.random() < 0.5 else data
        (path := Path(f"table.{rng.choice([kind] * 8 + list(tables))}")).write_bytes(data)
        fields = [] if kind == "txt" else rng.choice(FIELDS)
        if rng.random() < 0.5:
            file = RecordFile(path, None, fields, encoding)
            for row in rng.choice([file.texts, file.paired_items])():
                assert len(row) == max(1, len(fields)) and "".join(row).encode() is not None
        else:
            with Articles(io.BytesIO(), rng.choice(["csv", "jsonl"]), ["summary"]) as articles:
                articles.add_records(RecordFile(path, None, fields[:1], encoding))
                for text in list(articles):
                    articles.write({"summary": text})

    fuzz(read, 1000, tmp_path)


def spoil(path, rng):
    if rng.random() < 0.03:
        path.unlink()
    elif path.suffix == ".json" and rng.random() < 0.6:
        path.write_text(json.dumps(altered(json.loads(path.read_bytes()), rng)))
    else:
        path.write_bytes(damaged(path.read_bytes(), rng))


def spoilt_copy(folder, rng, but=()):
    shutil.rmtree("copy", ignore_errors=True)
    files = sorted(path for path in shutil.copytree(folder, Path("copy")).rglob("*.*"))
    files = [path for path in files if not path.name.endswith(but)]
    spoil(rng.choice(files + 3 * [path for path in files if path.suffix == ".json"]), rng)
    return "copy"


def test_stored_files(tmp_path):
    checkpoints = [STORED / f"format1/{task}.pt" for task in ("mixlingual", "unilm")]
    checkpoints.append(STORED / "format2/pretrained.pt")
    data_bins = sorted(STORED.glob("format*/*-bin"))
    exports = [tmp_path / "ctranslate2", tmp_path / "transformers"]
    for folder in exports:
        assert main(["export", str(checkpoints[2]), str(folder), "--format", folder.name]) == 0
    facts = {path: describe(str(path)) for path in (*checkpoints, *data_bins, *exports)}
    states = {path: torch.load(path) for path in checkpoints}
    recipe = Recipe(["--lr", "0.001"], 800, 20, 1000)
    (run := tmp_path / "run").mkdir()
    RunFolder(run).begin({"--minutes": 1}, asdict(recipe))
    show = build_parser().parse_args(["show", "copy"])

    def checkpoint(rng):
        path, copy = rng.choice(checkpoints), Path(f"{rng.random()}.pt")
        try:
            copy.write_bytes(damaged(path.read_bytes(), rng))
            assert describe(str(copy)) == facts[path]
            torch.testing.assert_close(Checkpoint(copy).state["model"], states[path]["model"])
        finally:
            copy.unlink()

    def checkpoint_saved_again(rng):
        state = states[rng.choice(checkpoints)]
        key = rng.choice(["task_state"] * 4 + ["cfg", "model", "optimizer_history"])
        part = {"model": state["cfg"]["model"]} if key == "cfg" else state[key]
        torch.save({**state, key: altered(part, rng)}, copy := Path(f"{rng.random()}.pt"))
        try:
            json.dumps(describe(str(copy)))
            average([Checkpoint(copy)])
        finally:
            copy.unlink()

    def data_bin(rng):
        path = rng.choice(data_bins)
        found = describe(spoilt_copy(path, rng))
        assert found["vocabulary"] == facts[path]["vocabulary"]
        assert found["corpora"] == facts[path]["corpora"]
        with redirect_stdout(io.StringIO()):
            show.run(show)

    def export(rng):
        assert describe(spoilt_copy(exports[0], rng)) == facts[exports[0]]

    def export_of_format_1(rng):  # its record has no checksum of its own
        describe(spoilt_copy(STORED / "format1/export", rng))
        Summarizer.load("copy").summarize(["Sales grew."], "zh", max_len=2)

    def transformers_export(rng):
        copy = spoilt_copy(exports[1], rng, but=("config.json", "README.md"))
        assert len(open_vocabulary(copy)) == facts[exports[1]]["symbols"]
        json.dumps(describe(copy))

    def run_record(rng):
        if stored := RunFolder(Path(spoilt_copy(run, rng))).resumable({"--minutes": 1}):
            " ".join(stored.flags)

    readers = [checkpoint, checkpoint_saved_again, data_bin, export, export_of_format_1]
    readers += [transformers_export, run_record]
    fuzz(lambda rng: rng.choice(readers)(rng), 100, tmp_path)
