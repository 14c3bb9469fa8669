"""Pictures as they arrive, with their transparency and sound, and as the engine takes them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from torch import Tensor

from ..clip import Clip
from ..memory import Extras, Geometry
from .alpha import on_white, pack_alpha, visible_colours
from .sound import Sound, pack_sound


@dataclass(frozen=True)
class Footage:
    """Each call of `frames` starts again, and yields uint8 RGB or RGBA frames one by one."""

    geometry: Geometry
    frames: Callable[[], Iterator[Tensor]]
    sound: Sound | None = None

    def clip(self, *, drop_alpha: bool = False, drop_sound: bool = False) -> Clip:
        """With `drop_alpha`, transparent frames are laid on white."""
        colours = on_white if drop_alpha else visible_colours
        sound = None if drop_sound else self.sound

        def extras(size: int | None) -> Extras:
            return Extras(
                () if drop_alpha else pack_alpha(self.frames()),
                pack_sound(sound, self.geometry.seconds, size) if sound else b"",
            )

        return Clip(self.geometry, lambda: map(colours, self.frames()), extras)
