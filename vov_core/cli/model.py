"""The prior that the command line's options ask for."""

import io
import logging
import os
import sys
import warnings
from argparse import Namespace
from contextlib import redirect_stderr

import torch

from ..errors import VovError, needing
from ..memory import STARTER
from ..prior import Prior


def chosen_prior(args: Namespace) -> Prior:
    # diffusers and the hub advise programmers as they load; a refusal has to stay one line.
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    dtype = getattr(torch, args.precision) if args.precision else None
    # Their download and loading bars are for terminals only.
    with (
        redirect_stderr(sys.stderr if sys.stderr.isatty() else io.StringIO()),
        needing("diffusers"),
    ):
        from ..priors.loading import load_prior

        return load_prior(args.model or STARTER.name, chosen_device(args), dtype)


def chosen_device(args: Namespace) -> torch.device:
    if (name := args.device) is None:
        if not (accelerator := torch.accelerator.current_accelerator(check_available=True)):
            return torch.device("cpu")
        rank = int(os.environ.get("LOCAL_RANK", 0))  # torchrun's number for this process
        return torch.device(accelerator.type, rank % torch.accelerator.device_count())
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError):
        raise VovError(f"there is no device '{name}'") from None
