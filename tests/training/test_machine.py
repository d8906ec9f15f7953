import pytest

from fairseq_mixlingual.models import products
from fairseq_mixlingual.training.machine import Machine


@pytest.mark.parametrize(
    ("name", "instructions", "amx", "expected"),
    [
        ("AMD EPYC 9R14", True, False, True),
        ("AMD EPYC 7R13", False, False, False),
        ("Intel Xeon Platinum 8488C", True, True, True),
        ("Intel Xeon Platinum 8380H", True, False, False),
    ],
)
def test_a_cpu_trains_in_bfloat16_only_where_that_is_faster(
    monkeypatch, name, instructions, amx, expected
):
    monkeypatch.setattr("torch.cpu.get_capabilities", lambda: {"cpu_name": name}, raising=False)
    monkeypatch.setattr(products, "has_bfloat16", lambda: instructions)
    monkeypatch.setattr(products, "has_amx", lambda: amx)
    assert Machine.here(cpu=True).bf16 is expected
