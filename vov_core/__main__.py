"""`python -m vov_core` is the `vov` command."""

from .cli import main

raise SystemExit(main())
