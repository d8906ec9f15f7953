import pytest
import torch
from networks import BOS, EOS, PAD, unified

from fairseq_mixlingual.objectives.unilm import Mode

# [SOS] t1 t2 [EOS] t3 t4 t5 [EOS], the slides' example. Row i shows what position i may see.
TOKENS = [BOS, 11, 12, EOS, 13, 14, 15, EOS]
SEES = {
    Mode.BIDIRECTIONAL: "xxxxxxxx " * 8,
    Mode.LEFT_TO_RIGHT: "x....... xx...... xxx..... xxxx.... xxxxx... xxxxxx.. xxxxxxx. xxxxxxxx",
    Mode.RIGHT_TO_LEFT: "xxxxxxxx .xxxxxxx ..xxxxxx ...xxxxx ....xxxx .....xxx ......xx .......x",
    Mode.SEQ2SEQ: "xxxx.... xxxx.... xxxx.... xxxx.... xxxxx... xxxxxx.. xxxxxxx. xxxxxxxx",
}


def states(model, rows, mode, tag=5):
    first = 4 if mode in (Mode.BIDIRECTIONAL, Mode.SEQ2SEQ) else 99
    per_row = (torch.full((len(rows),), int(value)) for value in (mode, first, tag))
    packed, packing = model.states(torch.tensor(rows), *per_row)
    return packing.unpack(packed)


@pytest.mark.parametrize("mode", SEES)
def test_only_a_visible_token_changes_the_output(mode):
    model = unified()
    changed = [[*TOKENS[:n], 40, *TOKENS[n + 1 :], PAD, PAD] for n in range(8)]
    (unpadded,) = states(model, [TOKENS], mode)

    moved = (states(model, changed, mode)[:, :8] - unpadded).abs().amax(2).T > 1e-5
    assert ["".join(".x"[cell] for cell in row) for row in moved.tolist()] == SEES[mode].split()


@pytest.mark.parametrize(
    ("mode", "segments"),
    [
        (Mode.BIDIRECTIONAL, [0, 1]),
        (Mode.LEFT_TO_RIGHT, [2]),
        (Mode.RIGHT_TO_LEFT, [3]),
        (Mode.SEQ2SEQ, [4, 5]),
    ],
)
def test_each_mask_has_its_own_segment_ids(mode, segments):
    model = unified()
    states(model, [TOKENS], mode)[..., 0].sum().backward()
    assert model.embed_segments.weight.grad.any(1).nonzero().flatten().tolist() == segments


def test_only_the_target_is_told_its_language():
    first, second = (states(unified(), [TOKENS], Mode.SEQ2SEQ, tag)[0] for tag in (5, 6))
    assert (first != second).any(1).tolist() == [False] * 4 + [True] * 4
