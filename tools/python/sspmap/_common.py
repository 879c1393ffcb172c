"""What several of the package's modules share."""

from os import PathLike
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._core import UserError

Array: TypeAlias = NDArray[np.float64]
FilePath: TypeAlias = str | PathLike[str]
Level: TypeAlias = Literal["exact", "rate", "chip"]
Target: TypeAlias = Literal["loihi", "loihi2", "spinnaker"]


def refusal(problem: str, hint: str, where: str = "") -> UserError:
    """An error in the form of the command's messages."""
    return UserError(f"{where}{': ' if where else ''}error: {problem}\n  hint: {hint}")
