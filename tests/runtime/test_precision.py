"""The search's products in each precision, against torch's plain ones."""

import math
import os
import subprocess
import sys

import pytest
import torch
import torch.nn.functional as F
from networks import sources, transformer, unified

from fairseq_mixlingual import InputError, Summarizer
from fairseq_mixlingual.engines.generator import Generator
from fairseq_mixlingual.runtime import kernels, native
from fairseq_mixlingual.runtime.kernels import Dense, Kernels, fixed_linear, int8_linear
from fairseq_mixlingual.search.beam_search import top_columns
from fairseq_mixlingual.search.settings import SearchSettings
from fairseq_mixlingual.vocabulary.framing import Route


@pytest.mark.parametrize("library", ["compiled loops", "oneDNN", "plain"])
@pytest.mark.parametrize("with_bias", [True, False])
@torch.inference_mode()
def test_each_product_is_linear_and_treats_a_row_alone(monkeypatch, library, with_bias):
    torch.manual_seed(0)
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", library != "plain")
    if library != "compiled loops":
        monkeypatch.setattr(native, "library", lambda: None)
    weight, bias = torch.randn(1001, 512)[:777], torch.randn(777) if with_bias else None
    x = torch.randn(30, 12, 512)[:, 6:]
    x[0, 0], x[1] = 0, x[1] * 1000
    expected = F.linear(x, weight, bias)
    products = (
        Dense(weight, bias).product(),
        fixed_linear(weight.bfloat16(), bias),
        int8_linear(weight, bias),
    )
    for product, error in zip(products, (1e-5, 0.01, 0.03), strict=True):
        for found in (product(x), torch.cat([product(row[None]) for row in x])):
            assert ((found - expected).norm(dim=2) <= error * expected.norm(dim=2)).all()


@pytest.mark.skipif(not kernels._has_fbgemm(), reason="FBGEMM is for x86 processors")
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("prepare", [kernels._onednn_product, kernels._fbgemm_product])
def test_each_library_multiplies_the_same_whole_numbers(prepare):
    torch.manual_seed(0)
    weight, scales = torch.randint(-63, 64, (77, 300), dtype=torch.int8), torch.rand(77) + 0.1
    x = torch.rand(3, 5, 300) * 254 - 127
    expected = F.linear(x.round(), weight.float()) * scales
    torch.testing.assert_close(prepare(weight, scales)(x), expected)


@pytest.mark.parametrize(
    "loops", ["avx2", "default"]
)  # torch's plainest kernels have no loops of ours
def test_int8_does_not_overflow_on_a_processor_without_vnni(loops):
    program = """import torch
from fairseq_mixlingual.runtime.kernels import int8_linear
print(*int8_linear(torch.ones(64, 256))(torch.ones(8, 256)).unique().round().tolist())"""
    environment = {**os.environ, "ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": loops}
    assert subprocess.check_output([sys.executable, "-c", program], env=environment) == b"256.0\n"


@pytest.mark.parametrize("precision", ["bf16", "int8"])
@pytest.mark.parametrize("make", [transformer, unified])
def test_a_lower_precision_gives_nearly_the_same_scores(monkeypatch, vocabulary, make, precision):
    monkeypatch.setattr(kernels, "WORTH_PACKING", 0)
    model, batch = make(len(vocabulary)), sources([7, 2, 11], low=500, high=len(vocabulary))
    search = SearchSettings().changed(beam=2, prefix="Sales grew in Lima and in Oslo", max_len=20)
    exact, rounded = (
        Generator([model], vocabulary, Route("cls", "zh", "en"), search, None, Kernels(each))(batch)
        for each in (None, precision)
    )
    for (a, *_), (b, *_) in zip(exact, rounded, strict=True):
        assert a.log_probs[:7] != b.log_probs[:7] == pytest.approx(a.log_probs[:7], abs=0.15)


@pytest.mark.parametrize("precision", ["bf16", "int8"])
def test_a_trained_model_writes_the_same_in_a_lower_precision(
    monkeypatch, finetuned, corpus, precision
):
    monkeypatch.setattr(kernels, "WORTH_PACKING", 0)
    articles = (corpus / "synthetic.en-zh.test.source").read_text().splitlines()
    found = Summarizer.load(finetuned).candidates(articles, nbest=2, raw=True)
    clear = {
        text: a.text
        for text, (a, b) in zip(articles, found, strict=True)
        if a.score > b.score + 0.03
    }
    assert len(clear) >= 10
    device = "cpu" if precision == "int8" else None
    summarizer = Summarizer.load(finetuned, device, precision=precision)
    assert summarizer.summarize([*clear], raw=True) == list(clear.values())


def test_a_wrong_precision_or_device_is_refused(finetuned):
    with pytest.raises(InputError, match="choose from float32, bf16, int8"):
        Summarizer.load(finetuned, precision="fp8")
    with pytest.raises(InputError, match="no free device 'meta'"):
        Summarizer.load(finetuned, "meta")


@pytest.mark.parametrize("width", [100, 2048, 3001])
def test_top_columns_is_topk(width):
    options = torch.randn(3, 2, width)
    options[0, 0, -3:] += 9  # past the last whole block
    options[0, 1, 70:77] += 9  # all in one block
    options[1, 0, 20:] = -math.inf
    torch.testing.assert_close(top_columns(options, 7), tuple(options.topk(7)))
