"""What the benchmark measures, and the rate-distortion curves through it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import bjontegaard

SIGNS = {"psnr": 1, "dists": -1, "lpips": -1}
"""Each metric, and whether more of it is better."""


@dataclass(frozen=True)
class Point:
    item: str
    method: str
    budget: int
    settings: dict[str, Any]
    bytes: int
    bpp: float
    psnr: float
    dists: float
    lpips: float
    calls: int
    seconds: float
    peak_mib: float
    picture: str
    """The decode's middle frame, as a path within the report's folder."""

    def merit(self, metric: str) -> float:
        return SIGNS[metric] * getattr(self, metric)


def curve(points: Iterable[Point], item: str, method: str, metric: str) -> list[Point]:
    """The method's points that none of its smaller ones equals, whatever their settings."""
    own = [point for point in points if (point.item, point.method) == (item, method)]
    front = list[Point]()
    for point in sorted(own, key=lambda point: (point.bytes, -point.merit(metric))):
        if not front or point.merit(metric) > front[-1].merit(metric):
            front.append(point)
    return front


def bd_rates(points: list[Point], method: str, against: str, metric: str) -> list[float]:
    """The change in bytes at equal quality, in percent, on each item whose curves overlap."""
    rates = []
    for item in dict.fromkeys(point.item for point in points):
        curves = [curve(points, item, name, metric) for name in (against, method)]
        sizes = [[point.bytes for point in front] for front in curves]
        merits = [[point.merit(metric) for point in front] for front in curves]
        if min(map(len, curves)) > 1 and max(m[0] for m in merits) < min(m[-1] for m in merits):
            pairs = sizes[0], merits[0], sizes[1], merits[1]
            rates.append(
                bjontegaard.bd_rate(*pairs, "pchip", require_matching_points=False, min_overlap=0)
            )
    return rates
