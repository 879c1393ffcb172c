"""`python -m sspmap.apps NAME ...` calls `main(argv)` in that application's module."""

from __future__ import annotations

import argparse
import importlib
import sys

from .. import UserError

COMMANDS = {
    "maximize": ("maximize_command", "find a function's highest value in few evaluations"),
    "plan": ("plan_command", "plan paths round obstacles, for one drone or several"),
    "slam": ("slam", "map landmarks and correct a path from noisy odometry"),
}


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m sspmap.apps",
        epilog="\n".join(f"{name:10}{job}" for name, (_, job) in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("name", choices=COMMANDS, help="the application; NAME --help lists its options")
    module, _ = COMMANDS[parser.parse_args(argv[:1]).name]
    try:
        return importlib.import_module(f".{module}", __package__).main(argv[1:]) or 0
    except UserError as error:
        print(error, file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
