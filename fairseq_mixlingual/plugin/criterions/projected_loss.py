"""The output layer and label-smoothed cross-entropy in one step, a block of tokens at a time.

Logits are the largest tensor of a training step. Here each block's gradient is taken as soon as
its logits exist, so they are never all in memory, and never kept for the backward pass.
"""

from typing import Any

import torch
from torch import Tensor

from fairseq_mixlingual.models.products import linear, prefers_onednn

GPU_BLOCK = 4096  # tokens


def projected_loss(
    states: Tensor,
    targets: Tensor,
    smoothing: float,
    embedding: Tensor,
    bias: Tensor | None = None,
    trained: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """The summed loss of `states (N, D) @ embedding (V, D).T + bias` against `targets (N,)`.

    Also returns, for logging, each token's smoothed loss and negative log-likelihood: (N, 2).
    If `trained` equals the embedding's last rows, it gets their gradient, and the others get none.
    """
    trained = embedding if trained is None else trained
    device = states.device.type
    if torch.is_autocast_enabled(device):
        dtype = torch.get_autocast_dtype(device)
        states, embedding, trained = states.to(dtype), embedding.to(dtype), trained.to(dtype)
    bias = None if bias is None else bias.to(states.dtype)
    return _ProjectedLoss.apply(
        states, trained, bias, embedding.detach(), targets, smoothing, torch.is_grad_enabled()
    )


def logit_loss(logits: Tensor, targets: Tensor, smoothing: float) -> tuple[Tensor, Tensor]:
    """The same from logits (N, V), for a model whose output layer is more than a product."""
    spread = smoothing / (logits.size(1) - 1)
    log_probs = logits.log_softmax(1, dtype=torch.float32)
    nll = -log_probs.gather(1, targets[:, None]).squeeze(1)
    losses = (1 - smoothing - spread) * nll - spread * log_probs.sum(1)
    return losses.sum(), torch.stack([losses, nll], 1).detach()


class _ProjectedLoss(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        states: Tensor,
        trained: Tensor,
        bias: Tensor | None,
        embedding: Tensor,
        targets: Tensor,
        smoothing: float,
        learn: bool,
    ) -> tuple[Tensor, Tensor]:
        spread = smoothing / (len(embedding) - 1)  # as in fairseq's label_smoothed_cross_entropy
        peak = 1 - smoothing - spread
        losses = states.new_empty((len(states), 2), dtype=torch.float32)
        if learn:
            state_grad = torch.empty_like(states)
            embedding_grad, bias_grad = (  # a frozen weight needs none
                torch.zeros_like(weight, dtype=torch.float32)
                if needed and weight is not None
                else None
                for weight, needed in zip((trained, bias), ctx.needs_input_grad[1:3], strict=True)
            )

        # On a CPU, logits the size of the embedding stay in the cache, yet repay a pass over it.
        step = max(128, states.size(1)) if states.is_cpu else GPU_BLOCK
        for start in range(0, len(states), step):
            block = slice(start, start + step)
            x, right = states[block], targets[block, None]
            log_probs = linear(x, embedding, bias).log_softmax(1, dtype=torch.float32)
            nll = -log_probs.gather(1, right).squeeze(1)
            losses[block, 0] = peak * nll - spread * log_probs.sum(1) if smoothing else nll
            losses[block, 1] = nll
            if learn:
                error = log_probs.exp_().sub_(spread) if smoothing else log_probs.exp_()
                error.scatter_add_(1, right, error.new_full(right.shape, -peak))
                if bias_grad is not None:
                    bias_grad += error.sum(0)
                error = error.to(x.dtype)
                state_grad[block] = linear(error, embedding.T)
                if embedding_grad is None:
                    continue
                error = error[:, -len(trained) :]
                if x.dtype == torch.float32 and not (x.is_cpu and prefers_onednn()):
                    embedding_grad.addmm_(error.T, x)
                else:
                    embedding_grad += linear(error.T, x.T)

        if learn:
            ctx.save_for_backward(state_grad, embedding_grad, bias_grad)
        ctx.mark_non_differentiable(losses)
        return losses[:, 0].sum(), losses

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        dtype = ctx.saved_tensors[0].dtype
        scaled = (
            None if grad is None else grad.mul_(outer[0]).to(dtype) for grad in ctx.saved_tensors
        )
        return *scaled, None, None, None, None
