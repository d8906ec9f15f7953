"""What depends on the GPU, with small programs in place of nvidia-smi and of an environment."""

import os

import pytest
import torch
from scripts import ROOT, run
from stored_models import MIXLINGUAL

from fairseq_mixlingual import InputError
from fairseq_mixlingual.engines import ctranslate2_engine

# It answers for Python 3.12, and in place of pip notes the torch of its constraints.
PYTHON = """[[ $1 != -c ]] || exec echo 3.12
while [[ $# -gt 0 && $1 != -c ]]; do shift; done
grep '^torch==' "$2" >>"$(dirname "$0")/asked" """


def write_programs(folder, **programs):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in programs.items():
        path = folder / name.replace("_", "-")
        path.write_text(f"#!/usr/bin/env bash\n{text}\n")
        path.chmod(0o755)
    return f"{folder}{os.pathsep}{os.environ['PATH']}"


def install(venv, gpus, system="Linux", **environment):
    """The torch that pip was last asked for, and the result."""
    smi = f"printf '{gpus}\\n'" if gpus else "exit 9"
    uname = f"[[ $1 == -s ]] && echo {system} || echo x86_64"
    path = write_programs(venv / "bin", python=PYTHON, pip="", nvidia_smi=smi, uname=uname)
    result = run(ROOT / "shell/install.sh", venv, PATH=path, PYTHON="", check=False, **environment)
    asked = venv / "bin/asked"
    return asked.exists() and asked.read_text().split()[-1], result


@pytest.mark.parametrize(
    ("gpus", "older"),
    [
        ("", False),
        ("580.65.06, 9.0", False),
        ("535.183.01, 8.0", True),
        ("580.65.06, 12.0\\n580.65.06, 7.0", True),
        ("470.57.02, 8.0", False),
    ],
)
def test_the_installer_chooses_a_torch_that_fits_the_driver(tmp_path, gpus, older):
    asked, result = install(tmp_path, gpus)
    assert result.returncode == 0, result.stderr
    assert asked == "torch==2.10.0" if older else asked in (ROOT / "constraints.txt").read_text()
    assert ("will run on the CPU" in result.stderr) == gpus.startswith("470")


def test_the_choice_of_torch_outlasts_a_node_without_a_gpu(tmp_path):
    assert install(tmp_path, "", TORCH="2.9.1")[0] == "torch==2.9.1"
    asked, result = install(tmp_path, "")
    assert (asked, result.stderr) == ("torch==2.9.1", "")


def test_a_compiler_that_only_has_a_command_is_refused_on_macos(tmp_path):
    asked, result = install(tmp_path, "", "Darwin", CXX="false")
    assert not asked and result.returncode == 1 and "xcode-select" in result.stderr


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a torch that has no GPU")
def test_a_gpu_that_torch_cannot_use_gets_a_warning(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", write_programs(tmp_path, nvidia_smi="echo NVIDIA A100, 535.1"))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    result = MIXLINGUAL.generate()
    assert "cannot use the NVIDIA A100 with driver 535.1" in result.out + result.err


@pytest.mark.slow
def test_the_gpu_check_passes_and_says_what_it_skipped():
    flags = "--families", "unilm", "--updates", 2, "--no-benchmarks"
    lines = run(ROOT / "shell/gpu_check.sh", *flags).stdout.splitlines()
    outcomes = {line[9:47].strip(): line.split()[0] for line in lines[1:-1]}
    assert outcomes["unilm amp: train and resume"] == outcomes["unilm float32: decode"] == "passed"
    assert outcomes["unilm fp16: decode"] == ("passed" if torch.cuda.is_available() else "skipped")


def test_an_export_takes_a_gpu_only_with_its_cublas(monkeypatch, caplog):
    monkeypatch.setattr(ctranslate2_engine, "CUBLAS", "libcublas.so.0")
    assert ctranslate2_engine._find_device(None, gpus=1)["device"] == "cpu"
    assert "pip install nvidia-cublas-cu12" in caplog.text
    with pytest.raises(InputError, match="pip install nvidia-cublas-cu12"):
        ctranslate2_engine._find_device("cuda", gpus=1)


def test_cudnn_attention_is_off_in_our_steps_alone(tmp_path):
    trainer, batch = MIXLINGUAL.trainer(tmp_path, "--best-checkpoint-metric", "rouge1")
    seen = []
    trainer.model.decoder.embed_tokens.register_forward_hook(
        lambda *_: seen.append(torch.backends.cuda.cudnn_sdp_enabled())
    )
    trainer.train_step([batch])
    trainer.valid_step(batch)
    assert seen and not any(seen) and torch.backends.cuda.cudnn_sdp_enabled()
