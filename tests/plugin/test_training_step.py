"""One batch through each family's model and loss."""

import pytest
import torch
from stored_models import MIXLINGUAL, PUBLIC, UNILM, every_family
from torch.nn.parallel import DistributedDataParallel


def gradients(trainer, batch):
    torch.manual_seed(0)
    trainer.criterion(trainer.model.train(), batch)[0].backward()
    return [weight.grad for weight in trainer.model.parameters()]


def test_checkpointed_activations_save_memory_and_change_no_gradient(tmp_path, family):
    def run(*flags):
        trainer, batch = family.trainer(tmp_path, "--dropout", 0.2, *flags)
        kept = []
        with torch.autograd.graph.saved_tensors_hooks(lambda x: kept.append(x) or x, lambda x: x):
            return gradients(trainer, batch), sum(each.numel() for each in kept)

    (plain, many), (again, few) = run(), run("--checkpoint-activations")
    torch.testing.assert_close(again, plain)
    assert few < many


@pytest.mark.parametrize("family", [UNILM, pytest.param(PUBLIC, marks=every_family)])
def test_ddp_finds_no_used_weight_unused(tmp_path, family):
    trainer, batch = family.trainer(tmp_path)
    expected = [each.clone() for each in gradients(trainer, batch)]
    trainer.model.zero_grad()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GLOO_SOCKET_IFNAME", "lo")
        torch.distributed.init_process_group("gloo", f"file://{tmp_path}/rank", None, 1, 0)
    try:
        from fairseq.distributed import ModuleProxyWrapper

        parallel = DistributedDataParallel(trainer.model, find_unused_parameters=True)
        trainer._wrapped_model = ModuleProxyWrapper(parallel)
        torch.testing.assert_close(gradients(trainer, batch), expected)
    finally:
        torch.distributed.destroy_process_group()


def test_sentence_avg_divides_by_the_examples(tmp_path):
    trainer, batch = MIXLINGUAL.trainer(tmp_path, "--sentence-avg")
    assert trainer.train_step([batch])["sample_size"] == 4 < batch["ntokens"]
