"""What each command does. torch is imported late, so that `info` and most refusals are instant."""

import json
import os
from argparse import Namespace
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from .. import trimming
from ..edit.settings import Edit
from ..errors import VovError, needing, printable
from ..media.files import load_memory, require_writable, save_memory, writing
from ..memory import STARTER, Geometry, Memory
from ..options import EFFORTS, Effort
from ..summary import summarise
from .bars import progress_bars


def encode(args: Namespace) -> None:
    require_writable(args.output, overwrite=args.force)
    from ..encoding import Encoder
    from ..media.checkpoints import CheckpointFolder
    from ..media.reading import read_clip
    from ..progress import silent
    from ..team import launched_team
    from .model import chosen_prior

    clip = read_clip(args.input, fps=args.fps, **_drops(args))
    folder = os.environ.get("VOV_CHECKPOINTS") or user_cache_path("vov", appauthor=False)
    with (
        launched_team() as team,
        CheckpointFolder(Path(folder)) as checkpoints,
        progress_bars() as progress,
    ):
        encoder = Encoder(
            chosen_prior(args),
            clip,
            silent if team.rank else progress,
            checkpoints=checkpoints,
            team=team,
            keyed=args.adapter == "keyed",
        )
        blank = encoder.blank(args.caption, args.seed)
        encoded = encoder.encode(blank, args.layers, _size(args, clip.geometry), _effort(args))
        if team.rank == 0:
            save_memory(encoded.memory, args.output, overwrite=args.force)
        team.gather(None)  # no rank deletes its checkpoints before the file is safe
    if team.rank == 0:
        _report(args, f"{summarise(encoded.memory).size}, PSNR {encoded.psnr:.2f} dB")


def decode(args: Namespace) -> None:
    memory = _memory_for_model(args)
    with writing(args.output, overwrite=args.force) as draft, progress_bars() as progress:
        from .. import decoding
        from ..media.saving import clip_writer
        from .model import chosen_prior

        write = clip_writer(draft, memory.geometry, memory.extras, **_drops(args))
        settings = {"seed": args.seed, "sharpness": args.sharpness}
        write(decoding.decode(chosen_prior(args), memory, progress=progress, **settings))
    _report(args, memory.geometry)


def edit(args: Namespace) -> None:
    memories = [_memory_for_model(args), *([load_memory(args.merge)] if args.merge else [])]
    settings = Edit(**{field.name: getattr(args, field.name) for field in fields(Edit)})
    if args.weights and not args.merge:
        raise VovError("--weights needs a second memory, given with --merge")
    with writing(args.output, overwrite=args.force) as draft, progress_bars() as progress:
        from ..editing import Editor, Part
        from ..media.reading import read_mask
        from ..media.saving import clip_writer
        from .model import chosen_prior

        parts = list(map(Part, memories, args.weights or [1, 1]))
        mask = args.mask and read_mask(args.mask)
        editor = Editor(chosen_prior(args), parts, settings, mask)
        write = clip_writer(draft, editor.output.geometry, editor.output.extras, **_drops(args))
        write(editor.frames(progress))
    _report(args, editor.output.geometry)


def export(args: Namespace) -> None:
    memory = _memory_for_model(args)
    rank = memory.plain_vector_of(args.segment - 1).rank
    with writing(args.output, overwrite=args.force) as draft:
        from ..vector.export import WRITERS
        from .model import chosen_prior

        prior = chosen_prior(args)
        memory.require_family(prior.traits.model)
        WRITERS[args.format](memory, args.segment - 1, prior.modules, draft)
    _report(args, f"a LoRA of rank {rank} for {memory.model}")


def trim(args: Namespace) -> None:
    memory = load_memory(args.file)
    trimmed = trimming.trim(memory, _size(args, memory.geometry) or 0)
    save_memory(trimmed, args.output, overwrite=args.force)
    _report(args, summarise(trimmed).size)


def bench(args: Namespace) -> None:
    with needing('".[bench]" in the folder of VOV'):
        from .bench import run
    print(run(args, _effort(args)))


def info(args: Namespace) -> None:
    summary = summarise(load_memory(args.file))
    print(json.dumps(asdict(summary), indent=2) if args.json else summary)


def _memory_for_model(args: Namespace) -> Memory:
    """A file may name its model, but only the user chooses what is downloaded or opened."""
    memory = load_memory(args.file)
    if args.model is None and memory.model != STARTER:
        raise VovError(f"the file needs the model {memory.model}; give it with --model")
    return memory


def _size(args: Namespace, geometry: Geometry) -> int | None:
    return geometry.bytes_at(args.bpp) if args.bpp else args.bytes


def _effort(args: Namespace) -> Effort:
    effort = EFFORTS[args.effort]
    return Effort(args.passes or effort.passes, effort.steps if args.steps is None else args.steps)


def _drops(args: Namespace) -> dict[str, Any]:
    return {"drop_alpha": args.drop_alpha, "drop_sound": args.drop_sound}


def _report(args: Namespace, what: object) -> None:
    print(printable(f"{args.output}: {what}"))
