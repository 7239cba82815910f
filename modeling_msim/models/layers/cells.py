"""LSTM variants that replace one gate `g` with `1 - tanh(g)`, whose range is 0.24 to 1."""

import torch
from torch import Tensor, nn
from torch.nn import functional


@torch.jit.script_if_tracing  # tracing would unroll the loop to the length of the example input
def unroll_lstm(inputs: Tensor, weight: Tensor, modify_input_gate: bool, modify_forget_gate: bool) -> Tensor:
    """Return the hidden states of an LSTM, with shape [length, batch, size].

    Args:
        inputs: The projected inputs plus biases, with shape [length, batch, 4 * size], in torch's gate order.
        weight: The recurrent weight, with shape [size, 4 * size].
        modify_input_gate: Whether to replace the input gate `g` with `1 - tanh(g)`.
        modify_forget_gate: Whether to replace the forget gate `g` with `1 - tanh(g)`.
    """
    size = weight.size(0)
    hidden = torch.zeros_like(inputs[0, :, :size])
    cell = hidden
    states = []
    for step_inputs in inputs.unbind(0):
        preactivations = torch.addmm(step_inputs, hidden, weight)
        input_gate, forget_gate, candidate, output_gate = preactivations.split([size, size, size, size], 1)
        input_gate = input_gate.sigmoid()
        forget_gate = forget_gate.sigmoid()
        if modify_input_gate:
            input_gate = 1 - input_gate.tanh()
        if modify_forget_gate:
            forget_gate = 1 - forget_gate.tanh()
        cell = forget_gate * cell + input_gate * candidate.tanh()
        hidden = output_gate.sigmoid() * cell.tanh()
        states.append(hidden)
    return torch.stack(states)


class TLstm(nn.LSTM):
    """TLSTM: a single-layer, unidirectional, batch-first LSTM with a modified input gate."""

    weight_ih_l0: Tensor
    weight_hh_l0: Tensor
    bias_ih_l0: Tensor
    bias_hh_l0: Tensor
    modify_input_gate = True
    modify_forget_gate = False

    def forward(self, input: Tensor) -> tuple[Tensor, None]:  # type: ignore[override]
        projected = functional.linear(input.transpose(0, 1), self.weight_ih_l0, self.bias_ih_l0 + self.bias_hh_l0)
        weight = self.weight_hh_l0.T.to(projected.dtype)
        return unroll_lstm(projected, weight, self.modify_input_gate, self.modify_forget_gate).transpose(0, 1), None


class ILstm(TLstm):
    """ILSTM: like `TLstm`, but with a modified forget gate and a standard input gate."""

    modify_input_gate = False
    modify_forget_gate = True
