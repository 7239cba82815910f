"""Encoder building blocks. Sequences have shape [batch, length, size], and boolean masks [batch, length]."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .crf import MASKED_LOGIT


class Dropout(nn.Dropout):
    """Dropout that derives eight mask elements from each random int64, which is much faster on a CPU."""

    def forward(self, input: Tensor) -> Tensor:
        if not self.training or not self.p or input.device.type != "cpu":
            return super().forward(input)
        random_bits = torch.empty(input.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None)
        threshold = int(self.p * 256)
        random_bytes = random_bits.view(torch.uint8)[: input.numel()].view(input.shape)
        return input * random_bytes.to(input.dtype).ge_(threshold).mul_(256 / (256 - threshold))


def gather_positions(sequence: Tensor, positions: Tensor) -> Tensor:
    """Return the vectors of `sequence` at `positions`, with shape [batch, count, size].

    Args:
        sequence: Shape [batch, length, size].
        positions: Indices into the length axis, with shape [batch, count].
    """
    offsets = torch.arange(sequence.shape[0], device=sequence.device)[:, None] * sequence.shape[1]
    return sequence.flatten(0, 1).index_select(0, (offsets + positions).flatten()).view(*positions.shape, -1)


class Gather(nn.Module):
    """`gather_positions` as a module, so that the ONNX export can replace it with one operator."""

    def forward(self, sequence: Tensor, positions: Tensor) -> Tensor:
        """Return `gather_positions(sequence, positions)`.

        Args:
            sequence: The states, with shape [batch, length, size].
            positions: The indexes to select from each sequence, with shape [batch, count].
        """
        return gather_positions(sequence, positions)


def _compute_reversed_positions(mask: Tensor) -> Tensor:
    """Return the permutation that reverses the positions where `mask` is set and leaves the padding at the end."""
    positions = torch.arange(mask.shape[1], device=mask.device)
    return torch.where(mask, mask.sum(1, keepdim=True) - 1 - positions, positions)


def run_rnn(rnn: nn.Module, inputs: Tensor) -> Tensor:
    """Return the hidden states of `rnn`, with CUDA autocast disabled.

    Under any autocast dtype cuDNN runs an RNN in fp16, which would require loss scaling.

    Args:
        rnn: A batch-first recurrent module.
        inputs: Shape [batch, length, input_size].
    """
    if not (inputs.is_cuda and torch.is_autocast_enabled("cuda")):
        return rnn(inputs)[0]
    with torch.autocast("cuda", enabled=False):
        return rnn(inputs.float())[0]


class Bidirectional(nn.Module):
    """A forward and a backward RNN. Reversing each sequence by index avoids packing and its host synchronization.

    Args:
        rnn_class: `nn.LSTM` or `nn.GRU`.
        input_size: The size of an input vector.
        output_size: The combined state size of both directions.
    """

    def __init__(self, rnn_class: type[nn.LSTM | nn.GRU], input_size: int, output_size: int) -> None:
        super().__init__()
        self.ahead = rnn_class(input_size, output_size // 2, batch_first=True)
        self.back = rnn_class(input_size, output_size // 2, batch_first=True)

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        """Return the concatenated forward and backward states.

        Args:
            inputs: The input vectors, with shape [batch, length, size].
            mask: False at padding, with shape [batch, length].
        """
        permutation = _compute_reversed_positions(mask)
        forward_states = run_rnn(self.ahead, inputs)
        backward_states = run_rnn(self.back, gather_positions(inputs, permutation))
        return torch.cat([forward_states, gather_positions(backward_states, permutation)], -1)


class ResidualConvolution(nn.Module):
    """A one-dimensional convolution with kernel size 3, ReLU, dropout and a residual connection.

    Args:
        size: The size of an input and of an output vector.
        dropout: The dropout probability of the convolution's output.
    """

    def __init__(self, size: int, dropout: float) -> None:
        super().__init__()
        self.mix = nn.Linear(3 * size, size)
        self.dropout = Dropout(dropout)

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        """Return the sum of `inputs` and their convolution.

        Args:
            inputs: The input vectors, with shape [batch, length, size].
            mask: False at padding, with shape [batch, length].
        """
        padded = functional.pad(inputs * mask[..., None], (0, 0, 1, 1))
        return inputs + self.dropout(self.mix(torch.cat([padded[:, :-2], inputs, padded[:, 2:]], -1)).relu())


class SelfAttention(nn.Module):
    """Single-head scaled dot-product self-attention.

    Args:
        input_size: The size of an input vector.
        key_size: The size of a query and of a key.
        value_size: The size of an output vector.
    """

    def __init__(self, input_size: int, key_size: int, value_size: int) -> None:
        super().__init__()
        self.sizes = [key_size, key_size, value_size]
        self.projection = nn.Linear(input_size, sum(self.sizes))

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        """Return the attended values, with shape [batch, length, value_size].

        Args:
            inputs: The input vectors, with shape [batch, length, size].
            mask: False at padding, with shape [batch, length].
        """
        projected = self.projection(inputs)
        query, key, value = projected.float()[:, None].split(self.sizes, -1)
        # At these sizes the bf16 CPU kernel is ten times slower than the fp32 kernel.
        with torch.autocast("cpu", enabled=False):
            attended = functional.scaled_dot_product_attention(query, key, value, mask[:, None, None])
        return attended.squeeze(1).to(projected.dtype)

    def compute_weights(self, inputs: Tensor, mask: Tensor) -> Tensor:
        """Return the attention probabilities that `forward` applies, with shape [batch, 1, length, length].

        Args:
            inputs: Shape [batch, length, input_size].
            mask: False at padding, with shape [batch, length].
        """
        query, key, _ = self.projection(inputs)[:, None].split(self.sizes, -1)
        scores = query @ key.transpose(2, 3) * key.shape[3] ** -0.5
        return scores.masked_fill(~mask[:, None, None], MASKED_LOGIT).softmax(-1)


class AttentionPooling(nn.Module):
    """The paper's MLP attention: a softmax-weighted sum over the positions, with shape [batch, 1, size]."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.score = nn.Linear(size, 1, bias=False)

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        """Return the weighted sum of `inputs` over the unmasked positions.

        Args:
            inputs: The input vectors, with shape [batch, length, size].
            mask: False at padding, with shape [batch, length].
        """
        return torch.where(mask[:, None], self.score(inputs).transpose(1, 2), MASKED_LOGIT).softmax(2) @ inputs
