from types import SimpleNamespace

import pytest
import torch
from fairseq.optim.sgd import SGD
from fairseq.trainer import Trainer

import fairseq_mixlingual.tasks.register  # noqa: F401


def test_a_run_on_the_cpu_clips_without_the_machines_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: pytest.fail("it used the GPU"))
    weights = [torch.nn.Parameter(torch.zeros(1)) for _ in range(2)]
    weights[0].grad, weights[1].grad = torch.tensor([3.0]), torch.tensor([4.0])
    trainer = SimpleNamespace(
        task="mixlingual",
        cuda=False,
        is_fsdp=False,
        optimizer=SGD(SimpleNamespace(lr=[1.0], momentum=0, weight_decay=0), weights),
    )
    assert Trainer.clip_grad_norm(trainer, 1.0) == 5
    assert [each.grad.item() for each in weights] == pytest.approx([0.6, 0.8])
