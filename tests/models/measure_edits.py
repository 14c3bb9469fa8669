"""The editing figures in docs/figures.md, on clips that the test model has not seen.

PYTHONPATH=.:tests python tests/models/measure_edits.py [path | draft | normal | best]...
"""

import sys
from dataclasses import replace

import torch
from moving_shapes import COLOURS, SHAPES, UNSEEN, colour_of, scene, shape_of
from support import SHAPES as MODEL
from support import clip_of, quality, shapes_clip
from torch.nn import functional

from vov_core.decoding import decode
from vov_core.edit.merge import Part, mixed
from vov_core.edit.settings import Edit
from vov_core.editing import Editor
from vov_core.encoding import Encoder
from vov_core.options import EFFORTS
from vov_core.priors.loading import load_prior
from vov_core.progress import silent
from vov_core.render import to_frames
from vov_core.sampler import last
from vov_core.vector.adapter import adapter_of
from vov_core.vector.recall import estimates

CLIPS = 12
WORDS = {"colour": list(COLOURS), "shape": list(SHAPES)}


def memory_of(prior, index, kind):
    caption, frames = shapes_clip(index)
    encoder = Encoder(prior, clip_of(frames))
    if kind == "path":
        return encoder.select(encoder.blank(caption), None, EFFORTS["normal"].steps).memory
    return encoder.fit(encoder.blank(caption), None, EFFORTS[kind].passes).memory


def changed(caption, what, index):
    """The caption with another colour or shape in it."""
    words = WORDS[what]
    (old,) = set(caption.split()) & set(words)
    return caption.replace(
        old, words[(words.index(old) + 1 + index % (len(words) - 1)) % len(words)]
    )


def ours(prior, memory, prompt):
    return torch.stack(list(Editor(prior, [Part(memory)], Edit(prompt)).frames()))


def sampled(prior, memory, prompt, share=0.0):
    """Sampling at guidance 3 against the empty prompt, `share` of the way to the adapted model."""

    def job(new, negative):
        models, weights = [new, negative], [3 * (1 - share), -2]
        if share:
            adapter = adapter_of(memory.vector_of(0), memory.seed, new.modules, new.device)
            worn = replace(new, predict=adapter.attached(shape)(new.predict))
            models, weights = [*models, worn], [*weights, 3 * share]
        return last(estimates(mixed(models, weights), 20, 0, silent))

    shape = prior.traits.latent_shape(memory.geometry, 9)
    return to_frames(prior, memory, prior.run(job, shape, prompt, ""), 9)


def papers(prior, memory, prompt):
    return sampled(prior, memory, prompt, share=0.65)


def score(edited, plain, index, prompt):
    """Whether colour and shape are the prompt's, the IoU with the original, the background's dB."""
    _, colour, shape, *_ = prompt.split()
    coverage = scene(UNSEEN + index).coverage
    drawn = (edited / 255 - torch.tensor(COLOURS[colour])).norm(dim=-1) < 0.3
    overlap = (drawn & (coverage > 0.5)).sum((1, 2)) / (drawn | (coverage > 0.5)).sum((1, 2))
    background = functional.max_pool2d(coverage, 5, 1, 2) == 0  # over 2 pixels from the original
    return {
        "colour": colour_of(edited / 255) == colour,
        "shape": shape_of(drawn) == shape,
        "IoU": overlap.mean().item(),
        "background": quality(edited[background], plain[background]),
    }


def measure(prior, memories, rule, what):
    scores = []
    for index, memory in enumerate(memories):
        prompt, plain = (
            changed(memory.caption, what, index),
            torch.stack(list(decode(prior, memory))),
        )
        scores.append(score(rule(prior, memory, prompt), plain, index, prompt))
    return {key: sum(s[key] for s in scores) / len(scores) for key in scores[0]}


def main():
    prior = load_prior(str(MODEL), torch.device("cpu"))
    for kind in sys.argv[1:]:
        memories = [memory_of(prior, index, kind) for index in range(CLIPS)]
        for rule in (ours, sampled if kind == "path" else papers):
            for what in WORDS:
                means = measure(prior, memories, rule, what)
                figures = (f"{key} {value:.2f}" for key, value in means.items())
                print(kind, rule.__name__, f"new {what}:", *figures, sep="  ", flush=True)


if __name__ == "__main__":
    main()
