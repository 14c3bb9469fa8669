"""What each command does. torch is imported late, so that `info` and most refusals are instant."""

import json
from argparse import Namespace
from dataclasses import asdict, fields

from ..bitstream.container import pack
from ..edit.settings import Edit
from ..effort import EFFORTS
from ..errors import VovError, printable
from ..media.files import load_memory, writing
from ..memory import STARTER, Memory
from ..summary import summarise
from .bars import progress_bars


def encode(args: Namespace) -> None:
    with writing(args.output, overwrite=args.force) as draft, progress_bars() as progress:
        from ..budget import bytes_at
        from ..encoding import Encoder
        from ..media.clips import read_clip
        from .model import chosen_prior

        clip = read_clip(
            args.input, fps=args.fps, drop_alpha=args.drop_alpha, drop_sound=args.drop_sound
        )
        size = bytes_at(args.bpp, clip.geometry) if args.bpp else args.bytes
        effort = EFFORTS[args.effort]
        steps = effort.steps if args.steps is None else args.steps
        encoder = Encoder(chosen_prior(args), clip, progress)
        blank = encoder.blank(args.caption, args.seed)
        match args.layers:
            case "path":
                encoded = encoder.select(blank, size, steps)
            case "vector":
                encoded = encoder.fit(blank, size, effort.passes)
            case _:
                encoded = encoder.fit_and_select(blank, size, effort.passes, steps)
        draft.write_bytes(pack(encoded.memory))
    print(printable(f"{args.output}: {summarise(encoded.memory).size}, PSNR {encoded.psnr:.2f} dB"))


def decode(args: Namespace) -> None:
    memory = _memory_for_model(args)
    with writing(args.output, overwrite=args.force) as draft, progress_bars() as progress:
        from .. import decoding
        from ..media.clips import clip_writer
        from .model import chosen_prior

        write = clip_writer(draft, memory.geometry)
        write(decoding.decode(chosen_prior(args), memory, seed=args.seed, progress=progress))
    print(printable(f"{args.output}: {memory.geometry}"))


def edit(args: Namespace) -> None:
    memories = [_memory_for_model(args), *([load_memory(args.merge)] if args.merge else [])]
    settings = Edit(**{field.name: getattr(args, field.name) for field in fields(Edit)})
    if args.weights and not args.merge:
        raise VovError("--weights needs a second memory, given with --merge")
    with writing(args.output, overwrite=args.force) as draft, progress_bars() as progress:
        from ..editing import Editor, Part
        from ..media.clips import clip_writer, read_mask
        from .model import chosen_prior

        parts = list(map(Part, memories, args.weights or [1, 1]))
        mask = args.mask and read_mask(args.mask)
        editor = Editor(chosen_prior(args), parts, settings, mask)
        clip_writer(draft, editor.output.geometry)(editor.frames(progress))
    print(printable(f"{args.output}: {editor.output.geometry}"))


def export(args: Namespace) -> None:
    memory = _memory_for_model(args)
    rank = memory.vector_of(args.segment - 1).rank
    with writing(args.output, overwrite=args.force) as draft:
        from ..vector.export import WRITERS
        from .model import chosen_prior

        prior = chosen_prior(args)
        memory.require_family(prior.traits.model)
        WRITERS[args.format](memory, args.segment - 1, prior.modules, draft)
    print(printable(f"{args.output}: a LoRA of rank {rank} for {memory.model}"))


def info(args: Namespace) -> None:
    summary = summarise(load_memory(args.file))
    print(json.dumps(asdict(summary), indent=2) if args.json else summary)


def _memory_for_model(args: Namespace) -> Memory:
    """A file may name its model, but only the user chooses what is downloaded or opened."""
    memory = load_memory(args.file)
    if args.model is None and memory.model != STARTER:
        raise VovError(f"the file needs the model {memory.model}; give it with --model")
    return memory
