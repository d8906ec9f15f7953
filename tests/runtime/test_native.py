"""The compiled loops of decoding, against torch's own operators."""

import math
import os
import platform
import subprocess
import sys

import pytest
import torch
import torch.nn.functional as F
from commands import USER_DIR
from hypothesis import given
from hypothesis import strategies as st

from fairseq_mixlingual.runtime import kernels, native
from fairseq_mixlingual.runtime.attention_cache import BeamCache
from fairseq_mixlingual.runtime.native.caches import NativeBeamCache, NativeSourceCache
from fairseq_mixlingual.runtime.native.panels import Panels
from fairseq_mixlingual.runtime.source_cache import SourceCache
from fairseq_mixlingual.runtime.stacks import Heads

CAPABILITY = torch.backends.cpu.get_cpu_capability()
pytestmark = pytest.mark.skipif(
    platform.system() != "Linux" or not CAPABILITY.startswith("AVX"), reason="it is for x86 Linux"
)


@pytest.fixture(autouse=True, scope="module")
def _two_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)


@given(st.integers(1, 90), st.integers(1, 700))
def test_a_rounded_row_is_within_half_a_step_of_its_values(rows, width):
    x = torch.randn(rows, width, generator=torch.Generator().manual_seed(rows))
    x *= 10.0 ** (torch.arange(rows)[:, None] % 9 - 4)
    x[-1] = 0
    rounded, scales = native.round_rows(x)
    assert (((rounded.float() - 128) * scales - x).abs() <= 0.501 * scales).all()
    assert ((rounded[:-1].int() - 128).abs().amax(1) == 127).all()


# Around the edges of a tile, a band, a panel and a stretch of words.
ROWS, OUTPUTS = st.sampled_from([0, 1, 2, 3, 5, 7, 23, 300]), st.sampled_from([1, 16, 64, 77, 200])


@given(ROWS, OUTPUTS, st.sampled_from([1, 7, 64, 1030, 4101]), st.booleans())
def test_a_product_is_linear_and_a_row_does_not_depend_on_the_others(
    rows, outputs, inputs, in_bytes
):
    """Whole numbers lose nothing in rounding. Without VNNI, a weight has seven bits."""
    torch.manual_seed(rows + outputs + inputs)
    most = 127 if native.instructions() == "avx512_vnni" else 63
    weight = torch.randint(-most, most + 1, (outputs, inputs), dtype=torch.int8)
    weight[0] = most
    scales, bias = torch.rand(outputs) + 0.1, torch.randn(outputs) if rows % 2 else None
    x = torch.randint(-127, 128, (rows, inputs)).float()
    x[:1], x[:, 0] = 127, 127
    x *= torch.rand(rows, 1) + 0.1
    plain = weight * scales[:, None]
    product = Panels.of(weight, bias, scales) if in_bytes else Panels.of(plain, bias)
    expected = x.double() @ plain.double().T + (0 if bias is None else bias)
    torch.testing.assert_close(product(x).double(), expected, rtol=5e-5, atol=0.002 * inputs)
    assert torch.equal(product(x)[-1:], product(x[-1:]))


def test_a_product_refuses_rows_that_it_could_not_read():
    product = Panels.of(torch.ones(4, 8), None)
    with pytest.raises(RuntimeError, match="a layer with 8 inputs"):
        product(torch.ones(2, 7))
    with pytest.raises(RuntimeError, match="only tensors on the CPU"):
        product(torch.ones(2, 8, device="meta"))


def test_large_layers_run_in_the_compiled_loops():
    assert isinstance(kernels.Kernels().dense(torch.ones(512, 512), None).product(), Panels)


LENGTHS, WIDTHS = st.lists(st.integers(1, 200), min_size=1, max_size=5), st.sampled_from([64, 128])


def mask_of(lengths):
    padding = torch.arange(max(lengths)) >= torch.tensor(lengths)[:, None]
    return torch.zeros(padding.shape).masked_fill(padding, -math.inf)


@given(LENGTHS, st.integers(1, 14), WIDTHS, st.booleans())
def test_attention_to_a_source_is_torchs(lengths, beams, width, is_rounded):
    """Whole numbers up to 127 lose nothing in rounding, so the two must agree closely."""
    torch.manual_seed(sum(lengths))
    heads, batch, mask = Heads(3, width, 0.002), len(lengths), mask_of(lengths)
    caches = SourceCache(2, heads, mask), NativeSourceCache(2, heads, mask, is_rounded)
    for row, length in enumerate(lengths):
        projected = torch.randint(-126, 127, (1, length, 6, width)).float()
        projected[..., 0] = 127
        projected *= torch.rand(1, length, 6, 1)
        for cache in caches:
            cache.fill(1, slice(row, row + 1), projected.flatten(2))
    kept = torch.tensor([batch - 1, *range(1, batch - 1)])
    queries = 5 * torch.randn(len(kept), beams, 3 * width)
    for cache in caches:
        cache.keep(kept)
    expected, found = (cache.attend(1, queries) for cache in caches)
    torch.testing.assert_close(found, expected, atol=0.002, rtol=0)


@given(LENGTHS, WIDTHS, st.booleans())
def test_an_encoders_attention_is_torchs(lengths, width, has_bias):
    torch.manual_seed(sum(lengths))
    heads, mask = Heads(2, width, 0.2), mask_of(lengths)
    projected = torch.randn(*mask.shape, 6 * width)
    bias = 3 * torch.randn(1, 2, max(lengths), max(lengths)) if has_bias else None
    added = mask[:, None, None] + (bias if has_bias else 0)
    expected = F.scaled_dot_product_attention(*heads.split(projected), added, scale=0.2)
    found = NativeSourceCache(1, heads, mask).attend_to_itself(bias, projected)
    torch.testing.assert_close(heads.split(found)[0], expected, atol=3e-5, rtol=0)


@pytest.mark.parametrize(("beams", "width"), [(1, 64), (4, 128), (7, 64), (70, 64)])
def test_each_beam_attends_to_its_own_past_as_beams_branch_and_sentences_end(beams, width):
    torch.manual_seed(beams)
    heads, batch, before = Heads(2, width, 0.2), 4, 1
    caches = BeamCache(2, batch, heads, torch.empty(0)), NativeBeamCache(2, batch, heads)
    for step in range(110):
        if step in (5, 80):
            batch -= 1
            for cache in caches:
                cache.keep(torch.tensor([batch, *range(1, batch)]))
        parents = torch.randint(before, (batch, beams if step else 1))
        by_step, before = torch.randn(2, step + 1) if step % 2 else None, parents.size(1)
        projected = torch.randn(2, *parents.shape, 6 * width)
        found = []
        for cache in caches:
            cache.branch(parents)
            found.append(
                [cache.attend(n, cache.added_scores(by_step), projected[n]) for n in (0, 1)]
            )
        torch.testing.assert_close(*found, atol=3e-5, rtol=0)
    assert beams == 1 or caches[1].layers[0].size(2) < 110 * beams  # slots are used again


@pytest.mark.slow
@pytest.mark.parametrize("build", ["avx2", "avx512"])
def test_the_other_builds_pass_too(build):
    if native.instructions() in ("avx2", build):
        pytest.skip("the tests above are of that build, or it cannot run here")
    program = f"""import pytest
from fairseq_mixlingual.runtime import native
native.instructions = lambda: {build!r}
raise SystemExit(pytest.main(["-q", "-m", "not slow", {__file__!r}]))"""
    environment = {name: value for name, value in os.environ.items() if "PYTEST" not in name}
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True)
    assert done.returncode == 0 and b" passed" in done.stdout, done.stdout


@pytest.mark.slow
def test_a_parallel_build_gives_each_library_its_own_instructions(tmp_path):
    def built(name, *flags):
        command = [sys.executable, "setup.py", "--quiet", "build_ext", *flags]
        command += ["--build-lib", tmp_path / name, "--build-temp", tmp_path / "objects"]
        subprocess.run(command, cwd=USER_DIR.parent, check=True, capture_output=True)
        return {path.name: path.read_bytes() for path in (tmp_path / name).rglob("*.so")}

    in_turn = built("in turn")
    assert len(set(in_turn.values())) == 3
    assert built("parallel", "--parallel", "3") == in_turn
