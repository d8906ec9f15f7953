"""A `Summarizer` in other processes: pickle, `datasets.map` and Ray Data."""

import os
import pickle
import shutil
import subprocess
import sys

import pytest
from scripts import ROOT

from fairseq_mixlingual import InputError, Summarizer

installed = pytest.mark.skipif(
    sys.version_info < (3, 11), reason="the test extra has them from 3.11"
)


@pytest.fixture(scope="module")
def texts(corpus):
    return (corpus / "synthetic.en-zh.test.source").read_text().splitlines()


def test_a_used_summarizer_is_pickled_by_name(finetuned, texts, tmp_path, monkeypatch):
    shutil.copy(finetuned, tmp_path / "model.pt")
    monkeypatch.chdir(tmp_path)
    summarizer = Summarizer.load("model.pt", precision="int8")
    expected, pickled = summarizer.details(texts), pickle.dumps(summarizer)
    monkeypatch.chdir(ROOT)
    assert len(pickled) < 1000 and pickle.loads(pickled).details(texts) == expected
    assert pickle.loads(pickled) is pickle.loads(pickled)

    os.utime(tmp_path / "model.pt", (0, 0))
    pickled = pickle.dumps(Summarizer.load(tmp_path / "model.pt"))
    os.utime(tmp_path / "model.pt")
    with pytest.raises(InputError, match="has changed since"):
        pickle.loads(pickled)


def test_an_endpoints_key_is_not_pickled(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    pickled = pickle.dumps(Summarizer.load("openai:small", base_url="http://127.0.0.1:9/v1"))
    assert b"sk-secret" not in pickled and pickle.loads(pickled).languages == []


def in_a_new_process(program, finetuned, texts, tmp_path):
    """It prints the summaries of `texts`, with a `summarizer` that has been used."""
    opening = f"""from fairseq_mixlingual import Summarizer
summarizer, texts = Summarizer.load({str(finetuned)!r}), {texts!r}
summarizer.summarize(texts[:2], raw=True)
"""
    (tmp_path / "program.py").write_text(opening + program)
    done = subprocess.run(
        [sys.executable, "program.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[-1] == str(
        Summarizer.load(finetuned).summarize(texts, raw=True)
    )


@pytest.mark.slow
@installed
def test_datasets_maps_it_over_two_processes(finetuned, texts, tmp_path):
    program = """import datasets
def add(batch):
    return {"summary": summarizer.summarize(batch["text"], raw=True)}
if __name__ == "__main__":
    table = datasets.Dataset.from_dict({"text": texts})
    print(list(table.map(add, batched=True, batch_size=4, num_proc=2)["summary"]))
"""
    in_a_new_process(program, finetuned, texts, tmp_path)


@pytest.mark.slow
@installed
def test_ray_data_loses_no_text_when_a_worker_is_killed(finetuned, texts, tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # it then listens on loopback only
    program = f"""import os, signal, ray
def add(batch):
    summaries = summarizer.summarize(batch["text"], raw=True)
    if 9 in batch["id"] and not os.path.exists({str(tmp_path / "killed")!r}):
        open({str(tmp_path / "killed")!r}, "w").close()
        os.kill(os.getpid(), signal.SIGKILL)
    return {{**batch, "summary": summaries}}
ray.init("local", num_cpus=1, include_dashboard=False, object_store_memory=10**8)
items = [{{"id": n, "text": text}} for n, text in enumerate(texts)]
table = ray.data.from_items(items, override_num_blocks=4)
rows = table.map_batches(add, batch_size=5).take_all()
ray.shutdown()
print([row["summary"] for row in sorted(rows, key=lambda row: row["id"])])
"""
    in_a_new_process(program, finetuned, texts, tmp_path)
    assert (tmp_path / "killed").exists()
