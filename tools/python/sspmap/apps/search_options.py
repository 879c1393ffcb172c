"""What the commands `maximize` and `plan` share."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import get_args

from .._common import Target
from .output import save_files


def parse(parser: argparse.ArgumentParser, argv: list[str], budget: int, files: str) -> argparse.Namespace:
    add = parser.add_argument
    add("--budget", type=int, default=budget, metavar="N", help=f"evaluations ({budget})")
    add("--target", choices=get_args(Target), default="loihi2")
    add("--seed", type=int, default=0)
    add("-o", "--out", type=Path, metavar="DIR", help=f"write {files} there")
    options = parser.parse_args(argv)
    if options.budget < 1:
        parser.error("--budget must be at least 1")
    if options.out:
        save_files(options.out, {})  # evaluations may be dear, so a bad folder is refused before them
    return options
