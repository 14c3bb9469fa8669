"""`vov bench`, apart from the other commands because it needs more packages."""

from argparse import Namespace
from itertools import islice

from ..bench import pictures
from ..bench.items import read_items
from ..bench.methods import require_known
from ..bench.report import write_report
from ..bench.running import Bench
from ..errors import VovError
from ..options import Effort
from .bars import progress_bars
from .model import chosen_device, chosen_prior


def run(args: Namespace, effort: Effort) -> str:
    require_known(args.methods)
    items, middles = read_items(args.inputs, args.resize), {}
    (args.output / "points").mkdir(parents=True, exist_ok=True)
    bench = Bench(chosen_prior(args), chosen_device(args), args.caption, effort, args.output)
    with progress_bars() as progress:
        for name, clip in items.items():
            sizes = args.bytes or [clip.geometry.bytes_at(bpp) for bpp in args.bpp or []]
            bench.measure(name, clip, args.methods, sizes, progress)
            middles[name] = next(islice(clip.frames(), clip.geometry.frames // 2, None))
    if not bench.points:
        raise VovError(f"nothing could be measured; {bench.skipped[0]}")
    pictures.write_plots(bench.points, args.output / "curves.png")
    pictures.write_comparison(bench.points, middles, args.output)
    return write_report(bench.points, bench.skipped, args.output)
