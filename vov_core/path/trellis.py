"""Choosing one signed candidate from each section, at two bits a section.

The last `window` bits of the path name the candidate and its sign, so every choice also decides
what the next few sections can reach. Viterbi's algorithm finds the best sequence. This comes
nearer the rate-distortion bound than taking the best of each section alone, because no bit is
wasted on a section whose best candidate is poor.
"""

import torch
from torch import Tensor
from torch.nn import functional

CHAIN = 256
"""The window restarts from zero after this many sections, so chains are searched in parallel."""


def window_bits(sections: int, dimensions: int) -> int:
    """The widest window whose candidates cost little beside a model call."""
    affordable = max(4 * dimensions, 1 << 22) // sections
    return min(max(affordable.bit_length(), 4), 12)


def search(scores: Tensor) -> Tensor:
    """The choices (sections,) in 0..3 with the highest total of `scores` (sections, candidates)."""
    chains = _chains(scores)
    length, count, states = chains.shape[0], chains.shape[1], scores.shape[1] // 2

    # best[t, chain, state]: the highest total of the first t choices that ends in that state.
    best = scores.new_full((length + 1, count, states), -torch.inf)
    best[0, :, 0] = 0
    for t, pairs in enumerate(chains.unflatten(-1, (states, 2))):
        before = best[t, :, :, None]
        # A word's lowest bit is its sign, and its two oldest bits leave the state.
        after = best[t + 1].view(count, -1, 2)
        after[..., 0] = (before + pairs).view(count, 4, -1).amax(dim=1)
        after[..., 1] = (before - pairs).view(count, 4, -1).amax(dim=1)

    choices = torch.empty((length, count), dtype=torch.long, device=scores.device)
    state = best[length].argmax(dim=1, keepdim=True)
    oldest_bits = states * torch.arange(4, device=scores.device)
    for t in reversed(range(length)):
        words = state + oldest_bits
        totals = best[t].gather(1, words >> 2) + _sign(words) * chains[t].gather(1, words >> 1)
        word = words.gather(1, totals.argmax(dim=1, keepdim=True))
        choices[t], state = word[:, 0] & 3, word >> 2
    return choices.T.flatten()[: len(scores)]


def follow(choices: Tensor, window: int) -> tuple[Tensor, Tensor]:
    """The candidate within each section that `choices` name, and its sign."""
    chains = _chains(choices)
    words = torch.zeros_like(chains)
    for age in range(min(len(chains), (window + 1) // 2)):
        words[age:] |= chains[: len(chains) - age] << 2 * age
    words = words.T.flatten()[: len(choices)] & ((1 << window) - 1)
    return words >> 1, _sign(words)


def _chains(sections: Tensor) -> Tensor:
    """(sections, …) as (place in chain, chain, …), the last chain filled up with zeros."""
    length = min(CHAIN, len(sections))
    padding = (0, 0) * (sections.ndim - 1) + (0, -len(sections) % length)
    return functional.pad(sections, padding).unflatten(0, (-1, length)).transpose(0, 1)


def _sign(words: Tensor) -> Tensor:
    return 1.0 - 2.0 * (words & 1)
