"""Progressive Layered Extraction (Tang et al., RecSys 2020), with transformer layers as its experts."""

from torch import Tensor, nn

from tonewire.models.networks.expert import Expert, attention_bias

_LAYERS = 2
"""With one, the common path would feed nothing."""


class _Gate(nn.Module):
    def __init__(self, width: int, experts: int) -> None:
        super().__init__()
        self.weights = nn.Linear(width, experts)

    def forward(self, selector: Tensor, experts: list[Tensor]) -> Tensor:
        weights = self.weights(selector).softmax(-1).split(1, dim=2)  # Each [turns, tokens, 1]
        mixed: list[Tensor] = [weight * expert for weight, expert in zip(weights, experts, strict=True)]
        return sum(mixed[1:], mixed[0])


class _Layer(nn.Module):
    """A private expert for each task, and a common one."""

    def __init__(self, width: int, tasks: int, dropout: float, last: bool) -> None:
        super().__init__()
        self.experts = nn.ModuleList(Expert(width, dropout) for _ in range(tasks + 1))
        self.gates = nn.ModuleList(_Gate(width, 2) for _ in range(tasks))
        self.common_gate = None if last else _Gate(width, tasks + 1)

    def forward(self, paths: list[Tensor], bias: Tensor) -> list[Tensor]:
        """The tasks' paths and then the common one, which the last layer leaves out."""
        outputs = [expert(path, bias) for expert, path in zip(self.experts, paths, strict=True)]
        mixed = [gate(paths[task], [outputs[task], outputs[-1]]) for task, gate in enumerate(self.gates)]
        return [*mixed, self.common_gate(paths[-1], outputs)] if self.common_gate else mixed


class Extraction(nn.Module):
    def __init__(self, encoder_width: int, width: int, tasks: int, dropout: float) -> None:
        super().__init__()
        self.tasks = tasks
        self.narrow = nn.Sequential(nn.Linear(encoder_width, width), nn.LayerNorm(width))
        self.layers = nn.ModuleList(_Layer(width, tasks, dropout, n == _LAYERS - 1) for n in range(_LAYERS))

    def forward(self, states: Tensor, mask: Tensor) -> list[Tensor]:
        """Each task's own reading of the tokens, [turns, tokens, width]."""
        paths, bias = [self.narrow(states)] * (self.tasks + 1), attention_bias(mask)
        for layer in self.layers:
            paths = layer(paths, bias)
        return paths
