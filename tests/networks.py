"""Small random networks and batches, for the tests of models and of decoding."""

from dataclasses import replace

import torch

from fairseq_mixlingual.models.shape import ARCHITECTURES, UNILM_ARCHITECTURES
from fairseq_mixlingual.models.transformer import Transformer
from fairseq_mixlingual.models.unilm import UniLM

BOS, PAD, EOS = 0, 1, 2


def transformer(symbols=50, pre_norm=False, seed=0):
    torch.manual_seed(seed)
    shape = replace(ARCHITECTURES["mixlingual_tiny"], normalize_before=pre_norm, input_scale=1.0)
    return _shaken(Transformer(shape, symbols, PAD))


def unified(symbols=50, **sizes):
    torch.manual_seed(0)
    return _shaken(UniLM(replace(UNILM_ARCHITECTURES["unilm_tiny"], **sizes), symbols, PAD))


def sources(lengths, low=4, high=50):
    """Random rows, each with an end symbol, padded on the right."""
    rows = [torch.cat([torch.randint(low, high, (n,)), torch.tensor([EOS])]) for n in lengths]
    return torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=PAD)


def _shaken(model):
    """No bias is left at 0 and no gain at 1, where a mistake could hide."""
    for weight in model.parameters():
        weight.data += 0.05 * torch.randn_like(weight)
    return model.eval()
