from argparse import Namespace
from types import SimpleNamespace

import pytest
import torch
from fairseq.criterions.label_smoothed_cross_entropy import label_smoothed_nll_loss
from fairseq.data import Dictionary
from fairseq.models.transformer import TransformerModel
from networks import PAD, sources, transformer

from fairseq_mixlingual.models.shape import ARCHITECTURES
from fairseq_mixlingual.models.transformer import Transformer
from fairseq_mixlingual.plugin.criterions.projected_loss import projected_loss


def logits(model, source, previous):
    states, packing = model.states(source, previous)
    return packing.unpack(states) @ model.embedding.T


def test_the_base_model_has_the_papers_61_million_parameters():
    with torch.device("meta"):
        model = Transformer(ARCHITECTURES["mixlingual_base"], 33_000, PAD)
    assert sum(weight.numel() for weight in model.parameters()) == 61_034_496


@pytest.mark.parametrize("pre_norm", [False, True])
def test_the_same_weights_give_the_logits_of_fairseqs_transformer(pre_norm):
    ours, dictionary = transformer(pre_norm=pre_norm), Dictionary()
    for number in range(46):
        dictionary.add_symbol(str(number))
    sizes = {"layers": 2, "embed_dim": 64, "ffn_embed_dim": 128, "attention_heads": 4}
    sizes["normalize_before"] = pre_norm
    flags = {f"{side}_{key}": v for side in ("encoder", "decoder") for key, v in sizes.items()}
    stock = TransformerModel.build_model(
        Namespace(**flags, share_all_embeddings=True, dropout=0.0),
        SimpleNamespace(source_dictionary=dictionary, target_dictionary=dictionary),
    )
    assert not torch.nn.Module.load_state_dict(stock, ours.state_dict(), False).unexpected_keys
    source, previous = sources([9, 3, 6]), sources([4, 7, 1])

    expected, _ = stock(source, (source != PAD).sum(1), previous)

    real = previous != PAD
    torch.testing.assert_close(
        logits(ours, source, previous)[real], expected[real], atol=1e-4, rtol=0
    )


def test_padded_equals_unpadded():
    model, source, previous = transformer(), sources([9, 3, 6]), sources([4, 7, 1])
    for row, together in enumerate(logits(model, source, previous)):
        (alone,) = logits(model, *(x[row][x[row] != PAD][None] for x in (source, previous)))
        torch.testing.assert_close(together[: len(alone)], alone, atol=1e-4, rtol=0)


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
def test_the_blockwise_loss_and_its_gradients_are_fairseqs(smoothing):
    torch.manual_seed(0)
    inputs = [torch.randn(size, requires_grad=True) for size in [(700, 8), (30, 8), (30,)]]
    (states, embedding, bias), targets = inputs, torch.randint(30, (700,))
    log_probs = (states @ embedding.T + bias).log_softmax(1)
    expected, nll = label_smoothed_nll_loss(log_probs, targets, smoothing)

    loss, by_token = projected_loss(states, targets, smoothing, embedding, bias)

    torch.testing.assert_close(by_token.sum(0), torch.stack([expected, nll]))
    gradients = (torch.autograd.grad(3 * each, inputs) for each in (loss, expected))
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-4)
