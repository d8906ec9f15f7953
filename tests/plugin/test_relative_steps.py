"""RAdam's --relative-steps, and how it moves the rows of a new script."""

import copy

import pytest
import torch

from fairseq_mixlingual.models.new_rows import NEW_ROWS
from fairseq_mixlingual.plugin.optim.radam import FusedRAdam

SETTINGS = {"lr": 0.01, "betas": (0.9, 0.98), "eps": 1e-8, "weight_decay": 0.0}
WARMING = 6  # RAdam's first steps are of momentum alone


def take_steps(optimizer, gradients, count):
    (group,) = optimizer.param_groups
    for _ in range(count):
        for weight, gradient in zip(group["params"], gradients(group.get("step", 0)), strict=True):
            weight.grad = gradient
        optimizer.step()


def test_each_weight_moves_as_under_radam_at_its_own_rate():
    ours = [torch.full((3,), size, requires_grad=True) for size in (0.05, 20.0)]
    theirs = copy.deepcopy(ours)

    def gradients(step):
        return [torch.tensor([1.0, -2.0, step]) * (step >= WARMING)] * 2

    take_steps(FusedRAdam(ours, relative_steps=True, **SETTINGS), gradients, 20)
    for own, weight in zip(ours, theirs, strict=True):
        rate = SETTINGS["lr"] * weight[0].item()
        reference = torch.optim.RAdam([weight], **SETTINGS | {"lr": rate})
        for step in range(20):
            weight.grad = gradients(step)[0]
            reference.step()
        torch.testing.assert_close(own, weight)


@pytest.fixture
def rows():
    rows = torch.ones(3, 2, requires_grad=True)
    rows.param_group = NEW_ROWS
    return rows


def common_rare_and_unseen(step):
    return [torch.tensor([[1.0, 1.0], [-1e-4, -1e-4], [0.0, 0.0]]) * (step >= WARMING)]


def test_a_row_that_is_never_seen_follows_the_common_ones_and_does_not_drift(rows):
    take_steps(FusedRAdam([rows], relative_steps=True, **SETTINGS), common_rare_and_unseen, 40)
    common, rare, unseen = (1 - rows[:, 0]).tolist()
    assert common > unseen > common / 2 > 0
    assert rare == pytest.approx(unseen, rel=0.01)  # under plain Adam, they differ by a quarter


def test_a_resumed_optimizer_takes_the_same_steps(rows):
    first = FusedRAdam([rows], relative_steps=True, **SETTINGS)
    take_steps(first, common_rare_and_unseen, 10)
    again = rows.detach().clone().requires_grad_()
    again.param_group = NEW_ROWS
    second = FusedRAdam([again], relative_steps=True, **SETTINGS)
    second.load_state_dict(copy.deepcopy(first.state_dict()))
    for optimizer in (first, second):
        take_steps(optimizer, common_rare_and_unseen, 10)
    assert rows.equal(again)
