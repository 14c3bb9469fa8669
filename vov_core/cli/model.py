"""The prior that the command line's options ask for."""

import io
import logging
import sys
import warnings
from argparse import Namespace
from contextlib import redirect_stderr

import torch

from ..errors import VovError
from ..memory import STARTER
from ..prior import Prior


def chosen_prior(args: Namespace) -> Prior:
    # diffusers and the hub advise programmers as they load; a refusal has to stay one line.
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    dtype = getattr(torch, args.precision) if args.precision else None
    # Their download and loading bars are for terminals only.
    with redirect_stderr(sys.stderr if sys.stderr.isatty() else io.StringIO()):
        from ..priors.loading import load_prior

        return load_prior(args.model or STARTER.name, _device(args.device), dtype)


def _device(name: str | None) -> torch.device:
    if name is None:
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError):
        raise VovError(f"there is no device '{name}'") from None
