"""The encoder in torch: frozen pretrained matrices, low-rank updates, and a head at each exit."""

from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from curate.detect.labels import KINDS, LABELS
from curate.detect.pretrained import EXITS, HEADS, LAYERS, NORM_EPSILON, WIDTH, Weights

RANK = 16


class Adapted(nn.Module):
    def __init__(self, base: Weights, name: str) -> None:
        super().__init__()
        self.frozen = torch.tensor(base[f"{name}.weight"])
        inputs, outputs = self.frozen.shape
        self.bias = nn.Parameter(torch.tensor(base[f"{name}.bias"]))
        self.narrow = nn.Parameter(torch.randn(inputs, RANK) / inputs**0.5)
        self.widen = nn.Parameter(torch.zeros(RANK, outputs))

    def forward(self, states: Tensor) -> Tensor:
        states = states.to(self.frozen.dtype)
        bias, narrow, widen = (part.to(states.dtype) for part in (self.bias, self.narrow, self.widen))
        return torch.addmm(bias, states, self.frozen).addmm_(states @ narrow, widen)


class Frozen(nn.Module):
    def __init__(self, base: Weights, name: str) -> None:
        super().__init__()
        self.frozen, self.bias = (torch.tensor(base[f"{name}.{kind}"]) for kind in ("weight", "bias"))

    def forward(self, states: Tensor) -> Tensor:
        return torch.addmm(self.bias.to(self.frozen.dtype), states.to(self.frozen.dtype), self.frozen)


class Tunable(nn.Module):
    """What training needs of either encoder."""

    # How much each exit counts in the loss.
    exit_weights: tuple[float, ...]

    def quickened(self) -> Self:
        """Where the processor has bfloat16, training takes half the time in it. Parameters stay float32."""
        if torch.cpu._is_avx512_bf16_supported():
            for part in self.modules():
                if isinstance(part, Adapted | Frozen):
                    part.frozen = part.frozen.bfloat16()
        return self

    def load(self, weights: Weights) -> None:
        self.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})


def pretrained_norm(base: Weights, name: str, epsilon: float = NORM_EPSILON) -> nn.Module:
    norm = nn.LayerNorm(len(base[f"{name}.bias"]), epsilon)
    norm.load_state_dict({kind: torch.tensor(base[f"{name}.{kind}"]) for kind in ("weight", "bias")})
    return norm


class Layer(nn.Module):
    def __init__(self, base: Weights, name: str) -> None:
        super().__init__()
        self.qkv, self.mix, self.up, self.down = (
            Adapted(base, f"{name}.{p}") for p in ("qkv", "mix", "up", "down")
        )
        self.mix_norm, self.down_norm = (pretrained_norm(base, f"{name}.{p}_norm") for p in ("mix", "down"))

    def forward(self, states: Tensor, present: Tensor) -> Tensor:
        query, key, value = self.qkv(states).float().view(*present.shape, 3, HEADS, -1).permute(2, 0, 3, 1, 4)
        # Written out: on a CPU the fused attention's backward pass takes as long as all the rest.
        scores = (query * query.shape[-1] ** -0.5) @ key.mT
        attended = (scores + present.log()[:, None, None]).softmax(-1) @ value
        states = self.mix_norm(states + self.mix(attended.transpose(1, 2).reshape(-1, WIDTH)))
        return self.down_norm(states + self.down(functional.gelu(self.up(states))))


class Network(Tunable):
    """Its parameters are what a detector stores. A head is a part for all groups plus a part for one."""

    exit_weights = (0.2, 0.3, 1.0)

    def __init__(self, base: Weights, groups: int) -> None:
        super().__init__()
        self.words, self.positions = torch.tensor(base["words"]), torch.tensor(base["positions"])
        self.norm = pretrained_norm(base, "norm")
        self.layers = nn.ModuleList(Layer(base, f"layers.{layer}") for layer in range(LAYERS))
        self.head = nn.Parameter(torch.randn(len(EXITS), 2 * WIDTH, len(LABELS)) * 0.02)
        self.group_head = nn.Parameter(torch.zeros(groups, len(EXITS), 2 * WIDTH, len(LABELS)))
        self.group_bias = nn.Parameter(torch.zeros(groups, len(EXITS), len(LABELS)))

    def forward(self, pieces: Tensor, groups: Tensor) -> Tensor:
        """Logits as (sentence, exit, label). Piece 0 is padding, or goes unread."""
        places = (pieces == 0).argsort(dim=1, stable=True)[:, : pieces.count_nonzero(1).max()]
        pieces = pieces.gather(1, places)
        return self.read(pieces, places, (pieces != 0).float(), groups)

    def read(self, pieces: Tensor, places: Tensor, present: Tensor, groups: Tensor) -> Tensor:
        share = (present / present.sum(1, keepdim=True))[:, None]
        states = self.norm(self.words[pieces] + self.positions[places]).view(-1, WIDTH)
        states = functional.dropout(states, 0.1, self.training)
        pooled = []
        for depth, layer in enumerate(self.layers, 1):
            states = layer(states, present)
            if depth in EXITS:
                by_sentence = states.view(*pieces.shape, WIDTH)
                # The sentence's mean, and the state of the group's name.
                pooled.append(torch.cat([(share @ by_sentence)[:, 0], by_sentence[:, 1]], dim=1))
        features = functional.dropout(torch.stack(pooled, dim=1), 0.1, self.training)
        # Plain indexing sums a gradient this large in whatever order the threads finish.
        heads = self.head + self.group_head.index_select(0, groups)
        return (features[:, :, None] @ heads)[:, :, 0] + self.group_bias[groups]


def flag_logit(logits: Tensor) -> Tensor:
    """The log-odds that the label is one of the dropped kinds."""
    return logits[..., : len(KINDS)].logsumexp(-1) - logits[..., len(KINDS) :].logsumexp(-1)
