"""Progress on a terminal."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from tqdm import tqdm

from ..progress import Progress, Report


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """One bar for each stage, on standard error if that is a terminal."""
    with ExitStack() as open_bar:
        bars = {}

        def show(report: Report) -> None:
            stage, done, total, *_ = report
            if done == 0:
                open_bar.close()
                bar = tqdm(desc=stage, total=total, unit="step", leave=False, disable=None)
                bars[stage] = open_bar.enter_context(bar)
            else:
                bars[stage].update(done - bars[stage].n)

        yield show
