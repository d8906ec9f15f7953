"""Naming a public model wrongly, against a hub of our own on the loopback interface."""

import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from commands import mixlingual
from safetensors.torch import load_file, save_file

from fairseq_mixlingual import InputError, Summarizer
from fairseq_mixlingual.checkpoints.hub import is_hub_name

ANSWERS = {
    "gated": (403, "GatedRepo"),
    "missing": (401, "RepoNotFound"),
    "old": (404, "RevisionNotFound"),
}


class RefusingHub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        status, code = next(
            (ANSWERS[part] for part in self.path.split("/") if part in ANSWERS), (404, "")
        )
        self.send_response(status)
        self.send_header("X-Error-Code", code)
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
    ],
)
def test_the_hubs_refusal_gets_one_line(hub, tmp_path, name, message):
    assert message in mixlingual("import", name, tmp_path / "model.pt", check=False).error
    assert not (tmp_path / "model.pt").exists()


def test_offline_a_model_that_is_not_cached_gets_one_line(hub, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert "HF_HUB_OFFLINE is set" in mixlingual("summarize", "org/t5", check=False).error


def test_a_mistyped_path_is_not_sent_to_the_hub(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs").mkdir()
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
