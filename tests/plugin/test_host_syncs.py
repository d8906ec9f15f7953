"""How often the host would wait for a GPU, counted on a CPU."""

import pytest
import torch
from stored_models import MIXLINGUAL, UNILM
from torch.overrides import TorchFunctionMode

from fairseq_mixlingual import Summarizer

pytestmark = pytest.mark.parametrize("family", [MIXLINGUAL, UNILM], ids=["mixlingual", "unilm"])


class Reads(TorchFunctionMode):
    """Notes each call whose result depends on a tensor's values, and so waits for a GPU."""

    NAMES = ("item", "tolist", "nonzero", "masked_select", "__bool__", "__int__", "__float__")

    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name = function.__name__
        masked = name.endswith("etitem__") and getattr(args[1], "dtype", None) == torch.bool
        if name in self.NAMES or masked:
            self.calls.append(name)
        return function(*args, **kwargs or {})


def test_a_batch_never_makes_the_host_wait(tmp_path, family):
    trainer, batch = family.trainer(tmp_path)
    with Reads() as reads:
        trainer.criterion(trainer.model.train(), batch)[0].backward()
    assert reads.calls == []


def test_a_step_of_the_search_makes_it_wait_once(family):
    model = Summarizer.load(family.checkpoint)

    def waits(steps):
        with Reads() as reads:
            model.summarize(
                ["Sales grew."], min_len=steps, max_len=steps, no_repeat_ngram_size=3, raw=True
            )
        return len(reads.calls)

    waits(4)  # the first search also sets the model up
    assert waits(12) - waits(4) == 8 + 1  # the cache is swept once in eight steps
