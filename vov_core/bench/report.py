"""A benchmark's points as tables and JSON."""

import json
import statistics
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tabulate import tabulate

from ..errors import printable
from .methods import METHODS, OURS
from .points import SIGNS, Point, bd_rates

_COLUMNS = ("bytes", "bpp", *SIGNS, "calls", "seconds", "peak_mib")
_FORMATS = ("", ".0f", ".4f", ".2f", ".4f", ".4f", ".0f", ".1f", ".0f")


def write_report(points: list[Point], skipped: list[str], folder: Path) -> str:
    """Writes report.md and report.json, and returns the text of the first."""
    means, rates = _means(points), _bd_rates(points)
    whole = {"points": list(map(asdict, points)), "means": means, "bd_rates": rates}
    (folder / "report.json").write_text(json.dumps(whole | {"skipped": skipped}, indent=2))
    parts = [
        "Means over the inputs, each method at its setting with the best PSNR:",
        tabulate(means, "keys", "github", floatfmt=_FORMATS),
        rates and "BD-rates: the change in bytes at equal quality, in percent:",
        tabulate(rates, "keys", "github", floatfmt="+.1f", missingval="no overlap"),
        "\n".join(printable(f"Skipped: {reason}") for reason in skipped),
    ]
    text = "\n\n".join(str(part) for part in parts if part)
    (folder / "report.md").write_text(text + "\n", encoding="utf-8")
    return text


def best_points(points: list[Point]) -> dict[tuple[str, int], dict[str, Point]]:
    """By method and place among the sizes, then by item: the point with the best PSNR."""
    best: dict[tuple[str, int], dict[str, Point]] = defaultdict(dict)
    for point in sorted(points, key=lambda point: point.psnr):
        budgets = sorted({other.budget for other in points if other.item == point.item})
        best[point.method, budgets.index(point.budget)][point.item] = point
    return {key: best[key] for key in sorted(best, key=lambda k: (list(METHODS).index(k[0]), k))}


def _means(points: list[Point]) -> list[dict[str, Any]]:
    return [
        {"method": method}
        | {name: statistics.fmean(getattr(p, name) for p in row.values()) for name in _COLUMNS}
        for (method, _), row in best_points(points).items()
    ]


def _bd_rates(points: list[Point]) -> list[dict[str, Any]]:
    methods = list(dict.fromkeys(point.method for point in points))
    return [
        _compared(points, ours, rival)
        for ours in methods
        for rival in methods
        if ours in OURS and (rival not in OURS or rival == "path" != ours)
    ]


def _compared(points: list[Point], ours: str, rival: str) -> dict[str, Any]:
    """`inputs` counts those whose PSNR curves overlap."""
    rates = {metric: bd_rates(points, ours, rival, metric) for metric in SIGNS}
    means = {metric: statistics.fmean(each) if each else None for metric, each in rates.items()}
    return {"method": ours, "against": rival, "inputs": len(rates["psnr"]), **means}
