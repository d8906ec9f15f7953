"""The compiled loops of int8 decoding, against torch's own operators."""

import math
import os
import platform
import subprocess
import sys

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from fairseq_mixlingual.runtime import native
from fairseq_mixlingual.runtime.source_cache import RoundedSourceCache, SourceCache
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


@given(
    st.lists(st.integers(1, 200), min_size=1, max_size=5),
    st.integers(1, 9),
    st.sampled_from([64, 128]),
)
def test_attention_to_rounded_sources_is_attention(lengths, beams, width):
    """Whole numbers up to 127 lose nothing in rounding, so the two must agree closely."""
    torch.manual_seed(sum(lengths))
    heads, batch = Heads(3, width, 0.002), len(lengths)
    padding = torch.arange(max(lengths)) >= torch.tensor(lengths)[:, None]
    mask = torch.zeros(padding.shape).masked_fill(padding, -math.inf)
    caches = [kind(2, heads, mask) for kind in (SourceCache, RoundedSourceCache)]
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
    torch.testing.assert_close(found, expected, atol=0.02, rtol=0)


@pytest.mark.slow
@pytest.mark.skipif(CAPABILITY != "AVX512", reason="the tests above are of that build")
def test_the_build_for_avx2_passes_too():
    command = [sys.executable, "-m", "pytest", "-q", "-m", "not slow", __file__]
    environment = {name: value for name, value in os.environ.items() if "PYTEST" not in name}
    done = subprocess.run(
        command, env=environment | {"ATEN_CPU_CAPABILITY": "avx2"}, capture_output=True
    )
    assert b"2 passed" in done.stdout, done.stdout
