"""A benchmark's points as plots and as decodes side by side."""

from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image
from torch import Tensor

from ..errors import printable
from ..media.sheet import side_by_side
from .points import SIGNS, Point, curve
from .report import best_points


def write_plots(points: list[Point], file: Path) -> None:
    """A row for each item and a column for each metric."""
    items = list(dict.fromkeys(point.item for point in points))
    figure = Figure((4.5 * len(SIGNS), 3.2 * len(items)), layout="constrained")
    for item, row in zip(
        items, figure.subplots(len(items), len(SIGNS), squeeze=False), strict=True
    ):
        for metric, axes in zip(SIGNS, row, strict=True):
            for method in dict.fromkeys(point.method for point in points):
                front = curve(points, item, method, metric)
                values = [getattr(point, metric) for point in front]
                axes.semilogx([point.bytes for point in front], values, ".-", label=method)
            axes.set(xlabel="bytes", ylabel=metric.upper())
            axes.set_title(printable(item), parse_math=False)
            axes.grid(alpha=0.3, which="both")
        row[0].legend()
    figure.savefig(file)


def write_comparison(points: list[Point], originals: dict[str, Tensor], folder: Path) -> None:
    """A row for each item, at the middle one of the sizes."""
    best = best_points(points)
    middle = max(place for _, place in best) // 2
    rows = []
    for item, original in originals.items():
        shown = [row[item] for (_, place), row in best.items() if place == middle and item in row]
        labels = (f"{p.method}\n{p.bytes:,} bytes, {p.psnr:.2f} dB" for p in shown)
        decodes = (Image.open(folder / point.picture) for point in shown)
        first = printable(item), Image.fromarray(original.numpy())
        rows.append([first, *zip(labels, decodes, strict=True)])
    side_by_side(rows).save(folder / "side-by-side.png")
