"""The built-in corpus, and tiny models trained on it. They are shared, so never change them."""

import os
import shutil
import subprocess
import sys
from multiprocessing import forkserver
from pathlib import Path

import pytest
from commands import mixlingual, train
from filelock import FileLock
from hypothesis import settings
from projects import Project

from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

os.environ["OMP_NUM_THREADS"] = "1"  # the tests run side by side
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session", autouse=True)
def _command_server():
    """It is started here, so that it finds the module that it preloads."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(ROOT / "tests"), prepend=os.pathsep)
        forkserver.ensure_running()


@pytest.fixture(scope="session", autouse=True)
def _own_model_cache(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model-cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MIXLINGUAL_CACHE", str(folder))
        yield
    shutil.rmtree(folder)


@pytest.fixture
def uncached(monkeypatch):
    """For a test that reaches into transformers' own network, which a prepared model lacks."""
    monkeypatch.setenv("MIXLINGUAL_CACHE_GB", "0")


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """`once(name, make)` is a folder that `make(folder)` fills, once for all of xdist's workers."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    if cache := os.environ.get("MIXLINGUAL_FIXTURES"):  # keeps them between runs
        shared = Path(cache)

    def get(name, make):
        with FileLock(shared / f"{name}.lock"):
            if not (shared / f"{name}.done").exists():
                make(shared / name)
                (shared / f"{name}.done").touch()
        return shared / name

    return get


@pytest.fixture(scope="session")
def corpus(once):
    """Has corpora.yaml, and synthetic.{en,zh}-{en,zh}.{train,valid,test}.{source,target}."""
    script = [sys.executable, ROOT / "preprocess/synthetic.py", "--pairs", "2000", "--test", "20"]
    return once(
        "corpus", lambda out: subprocess.run([*script, out], check=True, capture_output=True)
    )


@pytest.fixture(scope="session")
def data_bin(once, corpus):
    return once("data-bin", lambda out: mixlingual("prepare", corpus / "corpora.yaml", out))


@pytest.fixture(scope="session")
def vocabulary(data_bin):
    return Vocabulary.load(data_bin)


@pytest.fixture(scope="session")
def pretrained(once, data_bin):
    """A checkpoint of mixlingual_tiny, trained on the five objectives."""
    flags = ["--objectives", "mlm,dae,ms=3,cmlm,mt=6", "--max-update", 500]
    return once("pretrained", lambda out: train(data_bin, out, *flags)) / "checkpoint_last.pt"


@pytest.fixture(scope="session")
def finetuned(once, data_bin, pretrained):
    """`pretrained`, fine-tuned to summarize English in Chinese."""
    flags = ["--objectives", "cls", "-s", "en", "-t", "zh", "--max-update", 200]
    flags += ["--finetune-from-model", pretrained]
    return once("finetuned", lambda out: train(data_bin, out, *flags)) / "checkpoint_last.pt"


@pytest.fixture(scope="session")
def public(once, corpus):
    """`public(family)` is the folder of a tiny public model whose tokenizer knows the corpus."""

    def make(family, out):
        from public_models import save_model

        paths = sorted(corpus.glob("synthetic.en-zh.train.*")) + sorted(
            corpus.glob("synthetic.zh-en.train.*")
        )
        lines = [line for path in paths for line in path.read_text().splitlines()[:300]]
        save_model(family, out, lines)

    return lambda family: once(f"public-{family}", lambda out: make(family, out))


@pytest.fixture(scope="session")
def unilm(once, data_bin):
    """A checkpoint of unilm_tiny, trained from scratch to summarize English in Chinese."""
    flags = ["--objectives", "cls", "-s", "en", "-t", "zh", "--max-update", 1500, "--lr", 3e-3]
    flags += ["--validate-interval", 99, "--save-interval", 99]
    folder = once("unilm", lambda out: train(data_bin, out, *flags, task="unilm"))
    return folder / "checkpoint_last.pt"


@pytest.fixture(scope="session")
def grown(tmp_path_factory, data_bin, finetuned):
    """The fine-tuned model with German added."""
    project = Project(tmp_path_factory.mktemp("grown"))
    project.data_bin.mkdir()
    shutil.copy(data_bin / "vocabulary.json", project.data_bin)
    rows = list(zip(project.sentences("en", 100), project.sentences("de", 100), strict=True))
    german = project.pairs("german", "summaries", ("en", "de"), train=rows)
    project.list(german, languages=["en", "zh", "de"], vocab_size=len(project.vocabulary))
    output = project.folder / "grown.pt"
    flags = ["--lang", "de", "--pieces", 400, "--checkpoint", finetuned, "--output", output]
    mixlingual("add-language", project.manifest, project.data_bin, *flags)
    return output
