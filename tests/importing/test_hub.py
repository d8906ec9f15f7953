"""Naming a public model wrongly, against a hub of our own on the loopback interface."""

import json
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from commands import mixlingual
from safetensors.torch import load_file, save_file

from fairseq_mixlingual import InputError, Summarizer
from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.importing.hub import is_hub_name
from fairseq_mixlingual.models.transformers_library import import_transformers

ANSWERS = {
    "gated": (403, "GatedRepo"),
    "missing": (401, "RepoNotFound"),
    "old": (404, "RevisionNotFound"),
    "token": (401, ""),
    "forbidden": (403, ""),
    "opus-mt-en-zh": (403, ""),
    "opus-mt-zh-en": (429, ""),
}
COMMIT = "1" * 40


class RefusingHub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        status, code = next(
            (ANSWERS[part] for part in self.path.split("/") if part in ANSWERS), (404, "")
        )
        self.send_response(status)
        self.send_header("X-Error-Code", code)
        self.send_header("Retry-After", "0")
        self.send_header("RateLimit", '"api";r=0;t=0')
        self.end_headers()

    do_GET = do_HEAD

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), RefusingHub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("org/gated", "accept its terms"),
        ("org/missing", "check the name"),
        ("org/t5@old", "no revision old"),
        ("org/token", "does not accept your token"),
        ("org/forbidden", "forbids it (403)"),
    ],
)
def test_the_hubs_refusal_gets_one_line(hub, tmp_path, name, message):
    assert message in mixlingual("import", name, tmp_path / "model.pt", check=False).error
    assert not (tmp_path / "model.pt").exists()


def test_offline_a_model_that_is_not_cached_gets_one_line(hub, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert "HF_HUB_OFFLINE is set" in mixlingual("summarize", "org/t5", check=False).error


def download(folder, name, home):
    """Into the cache, as `hf download` leaves a model."""
    repository = home / "hub" / f"models--{name.replace('/', '--')}"
    shutil.copytree(folder, repository / "snapshots" / COMMIT)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(COMMIT)


@pytest.mark.parametrize("name", ["org/offline", "org/token"])
def test_a_cached_model_without_a_tokenizer_json_needs_no_hub(
    hub, public, tmp_path, monkeypatch, name
):
    download(public("marian"), name, tmp_path)
    monkeypatch.setenv("HF_HUB_OFFLINE", str(int(name == "org/offline")))
    mixlingual("import", name, tmp_path / "model.pt")
    assert Checkpoint(tmp_path / "model.pt").task.origin == {"name": name, "revision": COMMIT}


@pytest.mark.slow
def test_train_passes_over_a_model_that_is_refused_but_not_over_a_busy_hub(
    hub, public, corpus, tmp_path
):
    download(public("mt5"), "google/mt5-small", tmp_path)
    command = ["train", corpus / "corpora.yaml", tmp_path / "run", "--dry-run", "-s"]
    chosen = mixlingual(*command, "en", "-t", "zh", "--", "--cpu").err
    assert "starting from google/mt5-small" in chosen and "not serve Helsinki-NLP/opus" in chosen
    refused = mixlingual(*command, "zh", "-t", "en", "--", "--cpu", check=False)
    assert "limits your requests (429)" in refused.error


def test_transformers_is_told_to_download_no_converted_copy(monkeypatch):
    monkeypatch.delenv("DISABLE_SAFETENSORS_CONVERSION", raising=False)
    import_transformers.__wrapped__()
    assert os.environ["DISABLE_SAFETENSORS_CONVERSION"] == "1"


def test_a_mistyped_path_is_not_sent_to_the_hub(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs/export").mkdir(parents=True)
    assert all(map(is_hub_name, ["t5-small", "google-t5/t5-small", "org/model@refs/pr/1"]))
    assert not any(
        map(is_hub_name, ["best.pt", "run/best.pt", "runs/export", "/a/b", "./x", "a/b/c"])
    )


def without_a_weight(folder):
    weights = load_file(folder / "model.safetensors")
    save_file(
        {k: v for k, v in weights.items() if "final_layer_norm" not in k},
        folder / "model.safetensors",
    )


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (
            lambda f: (f / "config.json").write_text(json.dumps({"model_type": "gpt2"})),
            "is a gpt2 model",
        ),
        (lambda f: (f / "tokenizer.json").unlink(), "has no tokenizer"),
        (lambda f: (f / "model.safetensors").write_bytes(bytes(99)), "cannot load its weights"),
        (without_a_weight, "lacks 2 weights.*would be random"),
    ],
)
def test_a_folder_that_is_no_whole_model_is_refused(public, tmp_path, damage, message):
    damage(shutil.copytree(public("t5"), tmp_path / "model"))
    with pytest.raises(InputError, match=message):
        Summarizer.load(tmp_path / "model")
