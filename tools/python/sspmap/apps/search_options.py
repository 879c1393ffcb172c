"""What the commands `maximize` and `plan` share."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import get_args

from .._common import Target
from .output import try_folder


def parse(
    parser: argparse.ArgumentParser, argv: list[str], budget: int, files: list[str]
) -> argparse.Namespace:
    add = parser.add_argument
    add("--budget", type=int, default=budget, metavar="N", help=f"evaluations ({budget})")
    add("--target", choices=get_args(Target), default="loihi2")
    add("--seed", type=int, default=0)
    add("-o", "--out", type=Path, metavar="DIR", help=f"write {' and '.join(files)} there")
    options = parser.parse_args(argv)
    if options.budget < 1:
        parser.error("--budget must be at least 1")
    if options.out:
        try_folder(options.out, files)
    return options
