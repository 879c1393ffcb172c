"""Probabilistic programs on neuromorphic chips: build a model, compile it, and run it."""

from . import apps
from ._core import RunWarning, UserError
from ._core import version as __version__
from .estimator import DensityEstimator
from .model import Model
from .nodes import Node, Space
from .operators import (
    Integrator,
    associate,
    bind,
    bundle,
    constant,
    decode,
    density,
    dynamics,
    encode,
    entropy,
    expectation,
    function,
    input,
    integrate,
    marginal,
    memory,
    mutual_information,
    probability,
    sample,
    similarity,
    transform,
    unbind,
    value,
    vector,
)
from .phases import Phases, from_sspspace
from .program import Program, compile, load
from .results import Output, Report, Result
from .simulator import Readings, Simulator, Spikes, Usage
from .tables import Rows

__all__ = [
    "DensityEstimator",
    "Integrator",
    "Model",
    "Node",
    "Output",
    "Phases",
    "Program",
    "Readings",
    "Report",
    "Result",
    "Rows",
    "RunWarning",
    "Simulator",
    "Space",
    "Spikes",
    "Usage",
    "UserError",
    "__version__",
    "apps",
    "associate",
    "bind",
    "bundle",
    "compile",
    "constant",
    "decode",
    "density",
    "dynamics",
    "encode",
    "entropy",
    "expectation",
    "from_sspspace",
    "function",
    "input",
    "integrate",
    "load",
    "marginal",
    "memory",
    "mutual_information",
    "probability",
    "sample",
    "similarity",
    "transform",
    "unbind",
    "value",
    "vector",
]
