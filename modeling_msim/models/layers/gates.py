"""Gates that fuse two vectors, `x` and `y`.

A gate is applied in three steps, so that callers can reuse intermediate results: `build_operand`, which has no
parameters, then `project_x` or `project_y`, then `forward`.
"""

import torch
from torch import Tensor, nn
from torch.autograd.function import FunctionCtx

Operand = tuple[Tensor, ...]


class _SavedTensors(FunctionCtx):
    saved_tensors: tuple[Tensor, ...]


class _SigmoidTanh(torch.autograd.Function):
    """`tanh(x)` as `2 * sigmoid(2 * x) - 1`, which takes less than half the time on a CPU."""

    @staticmethod
    def forward(context: _SavedTensors, x: Tensor) -> Tensor:
        output = (2 * x).sigmoid_().mul_(2).sub_(1)
        context.save_for_backward(output)
        return output

    @staticmethod
    def backward(context: _SavedTensors, gradient: Tensor) -> Tensor:  # type: ignore[override]
        return torch.ops.aten.tanh_backward(gradient, context.saved_tensors[0])


class _SecondOrderMix(torch.autograd.Function):
    """Eq. 1 to 4 with an explicit gradient, which takes a third of the operations of automatic differentiation."""

    @staticmethod
    def forward(context: _SavedTensors, logits: Tensor, x: Tensor, tanh_x: Tensor, y: Tensor, tanh_y: Tensor) -> Tensor:
        gate = logits.sigmoid()
        complement = 1 - gate
        h_y = torch.addcmul(y, complement, tanh_y)
        difference = torch.addcmul(x, gate, tanh_x) - h_y
        output = torch.addcmul(h_y, gate, difference)
        gate_derivative = difference.addcmul_(gate, tanh_x).addcmul_(complement, tanh_y, value=-1)
        context.save_for_backward(gate, complement, gate_derivative)
        return output

    @staticmethod
    def backward(context: _SavedTensors, gradient: Tensor) -> tuple[Tensor, ...]:  # type: ignore[override]
        gate, complement, gate_derivative = context.saved_tensors
        x_gradient = gradient * gate
        y_gradient = gradient * complement
        logit_gradient = (x_gradient * complement).mul_(gate_derivative)
        return logit_gradient, x_gradient, x_gradient * gate, y_gradient, y_gradient * complement


class SecondOrderGate(nn.Module):
    """The second-order gate (SOG) of Eq. 1 to 4."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.weight_x = nn.Linear(size, size, bias=False)
        self.weight_y = nn.Linear(size, size, bias=False)

    def build_operand(self, vectors: Tensor) -> Operand:
        use_sigmoid = self.training and vectors.is_cpu and vectors.dtype == torch.float32
        return vectors, _SigmoidTanh.apply(vectors) if use_sigmoid else vectors.tanh()

    def project_x(self, x: Operand) -> Operand:
        return *x, self.weight_x(x[1])

    def project_y(self, y: Operand) -> Operand:
        return *y, self.weight_y(y[1])

    def forward(self, x_operand: Operand, y_operand: Operand) -> Tensor:
        """Return the gated combination of `x` and `y`.

        Args:
            x_operand: `x`, its tanh and its projection.
            y_operand: `y`, its tanh and its projection.
        """
        x, tanh_x, projected_x = x_operand
        y, tanh_y, projected_y = y_operand
        if self.training:
            return _SecondOrderMix.apply(projected_x + projected_y, x, tanh_x, y, tanh_y)
        gate = torch.sigmoid(projected_x + projected_y)
        complement = 1 - gate
        return gate * (gate * tanh_x + x) + complement * (complement * tanh_y + y)


class AdapterGate(nn.Module):
    """MLWA's word adapter, which interpolates between `x` and `y` with the scalar `sigmoid(x W y + b)`."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.weight = nn.Linear(size, size, bias=False)
        self.bias = nn.Parameter(torch.zeros(1))

    def build_operand(self, vectors: Tensor) -> Operand:
        return (vectors,)

    def project_x(self, x: Operand) -> Operand:
        return x

    def project_y(self, y: Operand) -> Operand:
        return *y, self.weight(y[0])

    def forward(self, x_operand: Operand, y_operand: Operand) -> Tensor:
        """Return the interpolation between `x` and `y`.

        Args:
            x_operand: A tuple that contains only `x`.
            y_operand: `y` and its projection.
        """
        (x,) = x_operand
        y, projected_y = y_operand
        gate = torch.sigmoid((x * projected_y).sum(-1, keepdim=True) + self.bias.to(x.dtype))
        return gate * x + (1 - gate) * y
