"""Time one step of the plugin's RAdam and of torch's, on the weights of a model.

The optimizers take turns, and each one's median counts.
"""

import argparse
from statistics import median

import torch
from _paper_size import SYMBOLS, add_shared_arguments, setting, show, timed

from fairseq_mixlingual.models.shape import ARCHITECTURES
from fairseq_mixlingual.models.transformer import Transformer
from fairseq_mixlingual.plugin.optim.radam import FusedRAdam

UNRECTIFIED_STEPS = 5  # RAdam's first steps use momentum alone, so they are not timed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_shared_arguments(parser)
    parser.add_argument("--symbols", type=int, default=SYMBOLS, help="default: %(default)s")
    parser.add_argument("--steps", type=int, default=9, help="default: %(default)s")
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    torch.manual_seed(0)

    model = Transformer(ARCHITECTURES[args.arch], args.symbols, 1).to(args.device)
    weights = list(model.parameters())
    for weight in weights:
        weight.grad = torch.randn_like(weight)
    optimizers = {
        "plugin": FusedRAdam(weights, lr=1e-4, weight_decay=0.0),
        "torch": torch.optim.RAdam(weights, lr=1e-4, foreach=False),
        "torch_foreach": torch.optim.RAdam(weights, lr=1e-4, foreach=True),
    }
    rounds = [
        {name: timed(optimizer.step, args) for name, optimizer in optimizers.items()}
        for _ in range(UNRECTIFIED_STEPS + args.steps)
    ][UNRECTIFIED_STEPS:]
    step = {name: 1000 * median(each[name] for each in rounds) for name in optimizers}
    speedup = min(step["torch"], step["torch_foreach"]) / step["plugin"]
    show({"setting": setting(args), "milliseconds": step, "speedup_over_torch": speedup}, args.json)


if __name__ == "__main__":
    main()
