"""The files that the applications' commands write."""

from __future__ import annotations

import csv
import io
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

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


def save_files(folder: Path, texts: Mapping[str, str]) -> None:
    """An earlier run's files stay until all the new ones are whole. With none, it only tries the folder."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as staging:
            for name, text in texts.items():
                Path(staging, name).write_text(text, encoding="utf-8")
            for name in texts:
                Path(staging, name).replace(folder / name)
    except OSError as error:
        raise refusal(f"cannot write here: {error.strerror}", "give -o another folder", str(folder)) from None
