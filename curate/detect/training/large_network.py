"""The large encoder in torch: DeBERTa's attention, with low-rank updates to the upper layers."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from curate.detect.labels import LABELS
from curate.detect.large.pretrained import NORM_EPSILON, REACH, distance_projections, layer_count
from curate.detect.pretrained import Weights
from curate.detect.training.network import Adapted, Frozen, Tunable, pretrained_norm

# The share of the layers, from the bottom, that stay as they are. No gradient has to pass through them.
FROZEN_SHARE = 1 / 3


class LargeLayer(nn.Module):
    def __init__(self, base: Weights, name: str, heads: int, adapted: bool) -> None:
        super().__init__()
        linear = Adapted if adapted else Frozen
        self.qkv, self.mix, self.up, self.down = (
            linear(base, f"{name}.{p}") for p in ("qkv", "mix", "up", "down")
        )
        self.mix_norm, self.down_norm = (
            pretrained_norm(base, f"{name}.{p}", NORM_EPSILON).requires_grad_(adapted)
            for p in ("mix_norm", "down_norm")
        )
        self.distance_queries, self.distance_keys = torch.tensor(distance_projections(base, name, heads))

    def forward(self, states: Tensor, present: Tensor) -> Tensor:
        (count, length), heads = present.shape, len(self.distance_keys)
        query, key, value = self.qkv(states).view(count, length, 3, heads, -1).permute(2, 3, 0, 1, 4)
        query, key = query.contiguous(), key.contiguous()
        near = slice(REACH - length + 1, REACH + length)
        # One piece asks for another at a distance, and a distance asks for a piece.
        for_distance = _by_place(query, self.distance_keys[:, :, near].flip(2))
        for_piece = _by_place(key, self.distance_queries[:, :, near]).mT
        scores = ((query @ key.mT).float() + for_distance + for_piece) * (3 * query.shape[-1]) ** -0.5
        attended = scores.masked_fill(~present[:, None], -torch.inf).softmax(-1).to(value.dtype) @ value
        states = self.mix_norm(states + self.mix(attended.permute(1, 2, 0, 3).reshape(states.shape)))
        return self.down_norm(states + self.down(functional.gelu(self.up(states))))


def _by_place(pieces: Tensor, distances: Tensor) -> Tensor:
    """At [i, j], piece i times the column of `distances` that lies j - i from the middle."""
    heads, count, length, width = pieces.shape
    products = (pieces.view(heads, -1, width) @ distances.to(pieces.dtype)).view(heads, count, -1)
    shifted = products[:, :, length - 1 : length - 1 + length * (2 * length - 2)]
    return shifted.view(heads, count, length, -1)[..., :length]


class LargeNetwork(Tunable):
    """It answers as the small network does, with one exit."""

    exit_weights = (1.5,)

    def __init__(self, base: Weights, heads: int, groups: int) -> None:
        super().__init__()
        self.words = torch.from_numpy(base["words"])
        layers, width = layer_count(base), self.words.shape[1]
        self.layers = nn.ModuleList(
            LargeLayer(base, f"layers.{n}", heads, adapted=n >= FROZEN_SHARE * layers) for n in range(layers)
        )
        self.head = nn.Parameter(torch.randn(2 * width, len(LABELS)) * 0.005)
        self.group_bias = nn.Parameter(torch.zeros(groups, len(LABELS)))

    def forward(self, pieces: Tensor, groups: Tensor) -> Tensor:
        present = pieces != 0
        states = self.words[pieces.flatten()]
        for layer in self.layers:
            states = layer(states, present)
        states = states.view(*pieces.shape, -1)
        mean = ((present / present.sum(1, keepdim=True))[:, None] @ states)[:, 0]
        features = functional.dropout(torch.cat([mean, states[:, 1]], dim=1), 0.1, self.training)
        return (features @ self.head + self.group_bias[groups])[:, None]
