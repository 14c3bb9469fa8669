"""Pictures side by side, each over its label."""

import math
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

_LEAST_WIDTH = 256
_GAP = 8


def side_by_side(rows: Sequence[Sequence[tuple[str, Image.Image]]]) -> Image.Image:
    """A label has up to two lines. Small pictures are enlarged by whole pixels."""
    pictures = [picture for row in rows for _, picture in row]
    width, height = (max(sides) for sides in zip(*(p.size for p in pictures), strict=True))
    zoom = math.ceil(_LEAST_WIDTH / max(width, height))
    across = max(zoom * width, _LEAST_WIDTH) + _GAP
    text_size = across // 16
    down = zoom * height + 3 * text_size
    size = (across * max(map(len, rows)) - _GAP, down * len(rows))
    sheet, font = Image.new("RGB", size, (24, 24, 24)), ImageFont.load_default(text_size)
    for r, row in enumerate(rows):
        for c, (label, picture) in enumerate(row):
            enlarged = (zoom * picture.width, zoom * picture.height)
            sheet.paste(picture.resize(enlarged, Image.Resampling.NEAREST), (c * across, r * down))
            under = (c * across + _GAP // 2, r * down + enlarged[1] + text_size // 4)
            ImageDraw.Draw(sheet).text(under, label, "white", font)
    return sheet
