"""The files that the applications' commands write."""

from __future__ import annotations

import contextlib
import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from .. import _core
from .._common import refusal


def table_text(header: Sequence[str], rows: Iterable[Sequence[str | float]]) -> str:
    """A name that a spreadsheet would take for a formula gets a leading apostrophe."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    for row in rows:
        writer.writerow(
            f"'{cell}" if isinstance(cell, str) and cell[:1] in "=+-@\t\r" else cell for cell in row
        )
    return text.getvalue()


def try_folder(folder: Path, names: Sequence[str]) -> None:
    """Refuses a folder that `save_files` would, before a long run is spent on it."""
    with _refusing(folder):
        _core.try_folder(folder, names)


def save_files(folder: Path, texts: Mapping[str, str]) -> None:
    """As the command writes a folder: whole, and never over a file of the user's."""
    with _refusing(folder):
        _core.write_folder(folder, dict(texts))


@contextlib.contextmanager
def _refusing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise refusal(f"cannot write here: {error}", "give -o another folder", str(folder)) from None
