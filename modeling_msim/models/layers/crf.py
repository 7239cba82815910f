"""A linear-chain CRF over BIOES tags, with transition scores of 0 where legal and minus infinity elsewhere.

Between two tokens a path is either outside every span ("closed") or inside a span of one slot type ("open"). A step
of the forward algorithm is therefore linear in the number of tags. It runs in log space to avoid underflow.
"""

import torch
from torch import Tensor
from torch.autograd.function import FunctionCtx

from ...preprocessing.tags import BEGIN, END, INSIDE, SINGLE, view_by_slot_type

MASKED_LOGIT = -1e4  # a finite substitute for minus infinity
_MIN_LOG_PROBABILITY = -40.0  # smaller values lead to denormal floats, which are slow


def compute_log_partition(emissions: Tensor, mask: Tensor) -> Tensor:
    """Return the log-sum-exp of the scores of all legal tag paths, with shape [batch].

    Args:
        emissions: Tag scores, with shape [batch, tokens, tags].
        mask: False at padding, with shape [batch, tokens].
    """
    return _LogPartition.apply(emissions, mask)


def compute_log_marginals(emissions: Tensor, mask: Tensor) -> Tensor:
    """Return the marginal log-probability of each tag at each token, with the shape of `emissions`.

    Args:
        emissions: Tag scores, with shape [batch, tokens, tags].
        mask: False at padding, with shape [batch, tokens].
    """
    return _run_forward_backward(_mask_padding(emissions, mask))[1]


class _LogPartitionContext(FunctionCtx):
    log_marginals: Tensor
    mask: Tensor


class _LogPartition(torch.autograd.Function):
    """The log partition function. Its gradient is the marginals, which cost a third of backpropagation."""

    @staticmethod
    def forward(context: _LogPartitionContext, emissions: Tensor, mask: Tensor) -> Tensor:
        log_partition, context.log_marginals = _run_forward_backward(_mask_padding(emissions, mask))
        context.mask = mask
        return log_partition

    @staticmethod
    def backward(context: _LogPartitionContext, gradient: Tensor) -> tuple[Tensor, None]:  # type: ignore[override]
        marginals = context.log_marginals.clamp(min=_MIN_LOG_PROBABILITY).exp_()
        return marginals.mul_((gradient[:, None] * context.mask)[..., None]), None


def _mask_padding(emissions: Tensor, mask: Tensor) -> Tensor:
    """Return `emissions` with only tag O allowed where `mask` is False, which leaves path scores unchanged."""
    padding_scores = (torch.arange(emissions.shape[-1], device=emissions.device) > 0) * MASKED_LOGIT
    weights = mask[..., None].to(emissions.dtype)
    return torch.addcmul(emissions * weights, 1 - weights, padding_scores)  # `where` is ten times slower on a CPU


def _run_forward_backward(emissions: Tensor) -> tuple[Tensor, Tensor]:
    """Return the log partition function, [batch], and log marginals of `emissions`. Both directions share one batch."""
    scores = view_by_slot_type(emissions).permute(3, 1, 0, 2)  # [span positions, tokens, batch, slot types]
    unit_scores = torch.cat([emissions[..., :1].transpose(0, 1), scores[SINGLE]], -1).logsumexp(-1)  # O or any S
    pairs = [
        (unit_scores, unit_scores),
        (scores[BEGIN], scores[END]),
        (scores[INSIDE], scores[INSIDE]),
        (scores[END], scores[BEGIN]),
    ]
    closed, opened = _run_forward(*(torch.cat([forward, backward.flip(0)], 1) for forward, backward in pairs))
    batch_size = len(emissions)
    log_partition = closed[:batch_size, -1]
    closed_prefix = closed[:batch_size, :-1, None] - log_partition[:, None, None]
    closed_suffix = closed[batch_size:, :-1, None].flip(1)
    open_prefix = opened[:batch_size, :-1] - log_partition[:, None, None]
    open_suffix = opened[batch_size:, :-1].flip(1)
    contexts = torch.broadcast_tensors(
        closed_prefix + open_suffix,  # B
        open_prefix + open_suffix,  # I
        open_prefix + closed_suffix,  # E
        closed_prefix + closed_suffix,  # S
    )
    span_contexts = torch.stack(contexts, -1).flatten(2)
    return log_partition, emissions + torch.cat([closed_prefix + closed_suffix, span_contexts], -1)


def _run_forward(
    unit_scores: Tensor, begin_scores: Tensor, inside_scores: Tensor, end_scores: Tensor
) -> tuple[Tensor, Tensor]:
    """Return the log forward variables of `unit_scores`, `begin_scores`, `inside_scores` and `end_scores`.

    The closed variables have shape [batch, tokens + 1], and the open ones [batch, tokens + 1, slot types].
    """
    closed = [torch.zeros_like(unit_scores[0])]
    opened = [torch.full_like(begin_scores[0], MASKED_LOGIT)]
    for unit, begin, inside, end in zip(unit_scores, begin_scores, inside_scores, end_scores, strict=True):
        next_closed = torch.cat([(closed[-1] + unit)[:, None], opened[-1] + end], -1).logsumexp(-1)
        opened.append(torch.logaddexp(closed[-1][:, None] + begin, opened[-1] + inside))
        closed.append(next_closed)
    return torch.stack(closed, 1), torch.stack(opened, 1)
