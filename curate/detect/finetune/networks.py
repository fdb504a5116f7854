"""The encoders in torch: frozen pretrained matrices, low-rank updates, and their heads."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn import functional

from curate.detect.labels.rows import LABELS
from curate.detect.neural.deberta import (
    DEBERTA_EPSILON,
    REACH,
    distance_projections,
    exit_layers,
    layer_count,
)
from curate.detect.neural.minilm import EXITS, HEADS, LAYERS, NORM_EPSILON, WIDTH, Weights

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
        return torch.addmm(self.bias, states, self.frozen).addmm_(states @ self.narrow, self.widen)


class Frozen(nn.Module):
    def __init__(self, base: Weights, name: str) -> None:
        super().__init__()
        self.frozen, self.bias = (torch.tensor(base[f"{name}.{kind}"]) for kind in ("weight", "bias"))

    def forward(self, states: Tensor) -> Tensor:
        return torch.addmm(self.bias, states, self.frozen)


class Tunable(nn.Module):
    """What training needs of either encoder."""

    # How much each exit counts in the loss.
    exit_weights: tuple[float, ...]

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
        query, key, value = self.qkv(states).view(*present.shape, 3, HEADS, -1).permute(2, 0, 3, 1, 4)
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
        present = (pieces != 0).float()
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


def log_odds(logits: Tensor, labels: tuple[str, ...]) -> Tensor:
    """That the label is one of those."""
    inside = torch.tensor([label in labels for label in LABELS])
    return logits[..., inside].logsumexp(-1) - logits[..., ~inside].logsumexp(-1)


# The share of the layers, from the bottom, that stay as they are. No gradient has to pass through them.
FROZEN_SHARE = 1 / 3


class DebertaLayer(nn.Module):
    def __init__(self, base: Weights, name: str, heads: int, adapted: bool) -> None:
        super().__init__()
        linear = Adapted if adapted else Frozen
        self.qkv, self.mix, self.up, self.down = (
            linear(base, f"{name}.{p}") for p in ("qkv", "mix", "up", "down")
        )
        self.mix_norm, self.down_norm = (
            pretrained_norm(base, f"{name}.{p}", DEBERTA_EPSILON).requires_grad_(adapted)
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
        scores = (query @ key.mT + for_distance + for_piece) * (3 * query.shape[-1]) ** -0.5
        attended = scores.masked_fill(~present[:, None], -torch.inf).softmax(-1) @ value
        states = self.mix_norm(states + self.mix(attended.permute(1, 2, 0, 3).reshape(states.shape)))
        return self.down_norm(states + self.down(functional.gelu(self.up(states))))


def _by_place(pieces: Tensor, distances: Tensor) -> Tensor:
    """At [i, j], piece i times the column of `distances` that lies j - i from the middle."""
    heads, count, length, width = pieces.shape
    products = (pieces.view(heads, -1, width) @ distances).view(heads, count, -1)
    shifted = products[:, :, length - 1 : length - 1 + length * (2 * length - 2)]
    return shifted.view(heads, count, length, -1)[..., :length]


class DebertaNetwork(Tunable):
    """It answers as the small network does, with one exit or, if `early`, two."""

    def __init__(self, base: Weights, heads: int, groups: int, early: bool = False) -> None:
        super().__init__()
        self.words = torch.from_numpy(base["words"])
        layers, width = layer_count(base), self.words.shape[1]
        self.layers = nn.ModuleList(
            DebertaLayer(base, f"layers.{n}", heads, adapted=n >= FROZEN_SHARE * layers)
            for n in range(layers)
        )
        self.head = nn.Parameter(torch.randn(2 * width, len(LABELS)) * 0.005)
        self.group_bias = nn.Parameter(torch.zeros(groups, len(LABELS)))
        self.exit_weights = (0.4, 1.5) if early else (1.5,)
        if early:
            self.early_head = nn.Parameter(torch.zeros_like(self.head))
        self._heads = {own.stop: getattr(self, head) for head, own in exit_layers(base, early).items()}

    def forward(self, pieces: Tensor, groups: Tensor) -> Tensor:
        logits = [
            functional.dropout(features, 0.1, self.training) @ head
            for features, head in zip(self.features(pieces), self._heads.values(), strict=True)
        ]
        return torch.stack(logits, dim=1) + self.group_bias[groups, None]

    def features(self, pieces: Tensor) -> Iterator[Tensor]:
        """What each exit's head reads."""
        present = pieces != 0
        share = (present / present.sum(1, keepdim=True))[:, None]
        states = self.words[pieces.flatten()]
        for depth, layer in enumerate(self.layers, 1):
            states = layer(states, present)
            if depth in self._heads:
                by_sentence = states.view(*pieces.shape, -1)
                yield torch.cat([(share @ by_sentence)[:, 0], by_sentence[:, 1]], dim=1)
