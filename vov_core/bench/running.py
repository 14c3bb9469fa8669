"""Running methods over items and sizes, each finished point kept on disk."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import torch

from .. import __version__, budget
from ..clip import Clip
from ..encoding import Encoder
from ..errors import VovError
from ..media.files import writing
from ..media.images import write_image
from ..options import Effort
from ..prior import Prior
from ..probe import probe_picture
from ..progress import Progress, ticker
from .classical import Coded
from .meter import Meter
from .methods import METHODS, methods_for
from .metrics import Metrics
from .points import Point
from .task import Task

_USUAL_SIZES = (0.25, 0.5, 1, 2)
"""Times the size that `vov encode` would pick."""


class Bench:
    """Gathers `points`, and in `skipped` the reasons why some could not be made."""

    def __init__(
        self, prior: Prior, device: torch.device, caption: str, effort: Effort, folder: Path
    ) -> None:
        self.meter, self.caption, self.effort = Meter(prior, device), caption, effort
        self.folder, self.points, self.skipped = folder, list[Point](), list[str]()

    @cached_property
    def metrics(self) -> Metrics:
        return Metrics(self.meter.device)

    def measure(
        self, item: str, clip: Clip, methods: list[str], sizes: list[int], progress: Progress
    ) -> None:
        encoder = Encoder(self.meter, clip)
        blank, source = encoder.blank(self.caption), torch.stack(list(clip.frames()))
        usual = sum(budget.rooms(blank, self.meter.traits, budget.PATH, None))
        sizes = sorted(sizes or (int(share * usual) for share in _USUAL_SIZES))
        task = Task(encoder, blank, source, self.effort, sizes, self.meter)
        pictures = (source, probe_picture(self.meter, blank))  # the second stands for the model
        hashes = [hashlib.sha256(picture.numpy().tobytes()).hexdigest() for picture in pictures]
        context = repr((__version__, hashes, blank, self.meter.device, self.effort))
        methods = methods_for(methods, len(source))
        tick = ticker(progress, "measuring", len(methods) * len(sizes))
        for method in methods:
            for size in sizes:
                try:
                    METHODS[method](
                        task, size, partial(self._try, context, item, task, method, size)
                    )
                except VovError as error:
                    self.skipped.append(f"{item}, {method} at {size:,} bytes: {error}")
                tick()

    def _try(
        self,
        context: str,
        item: str,
        task: Task,
        method: str,
        size: int,
        code: Callable[..., Coded],
        **settings: Any,
    ) -> float:
        key = hashlib.sha256(repr((context, method, size, settings)).encode()).hexdigest()[:24]
        file, picture = self.folder / "points" / f"{key}.json", f"points/{key}.png"
        if not file.exists():
            with self.meter.watching():
                taken, frames = code(**settings)
            figures: dict[str, Any] = self.meter.reading() | self.metrics(frames, task.source)
            bpp = 8 * taken / task.blank.geometry.pixels
            point = Point(item, method, size, settings, taken, bpp, picture=picture, **figures)
            with writing(file, overwrite=True) as draft:
                write_image(frames[len(frames) // 2], self.folder / picture)
                draft.write_text(json.dumps(asdict(point)))
        self.points.append(replace(Point(**json.loads(file.read_bytes())), item=item))
        return self.points[-1].psnr
