"""Phases that were made elsewhere."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

import numpy as np

from ._common import Array, refusal
from .nodes import Space


@dataclass(frozen=True, eq=False)
class Phases:
    """The SSP of x is the inverse DFT of exp(i matrix (x / length scale)), with a column for each space."""

    matrix: Array
    spaces: tuple[Space, ...]


class Encoder(Protocol):
    """What is read of an sspspace encoder."""

    phase_matrix: Any
    length_scale: Any


def from_sspspace(
    encoder: Encoder,
    ranges: Mapping[str, Sequence[float] | None],
    kernel: Literal["gaussian", "sinc"] | None = None,
) -> Phases:
    """Phases and spaces whose SSPs equal `encoder.encode`'s. `ranges` names the encoder's axes, in order.

    sspspace's default phases lie within (-1, 1), so its sinc has its first zero at pi length scales where
    ours has it at one. Wider phases are a Gaussian's, or a sinc's in our convention: `kernel` says which.
    """
    matrix = np.asarray(encoder.phase_matrix, dtype=float)
    if matrix.ndim != 2 or matrix.shape[1] != len(ranges):
        problem = f"the encoder's phases have the shape {matrix.shape}, but {len(ranges)} axes are named"
        raise refusal(problem, "give one name and range for each column of its phase matrix")
    narrow = bool(np.abs(matrix).max() <= 1 + 1e-9)
    if kernel is None and not narrow:
        problem = "these phases reach past 1, so they are not sspspace's default sinc"
        raise refusal(problem, 'add kernel="gaussian", or kernel="sinc" for phases that reach pi')
    stretch = np.pi if narrow and kernel != "gaussian" else 1.0
    scales = stretch * np.broadcast_to(np.ravel(encoder.length_scale), len(ranges))
    spaces = tuple(
        Space(name, extent, float(scale), kernel or "sinc")
        for (name, extent), scale in zip(ranges.items(), scales, strict=True)
    )
    return Phases(stretch * matrix, spaces)
