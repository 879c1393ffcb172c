"""Applications built on the public operators. `python -m sspmap.apps` runs each as a command."""

from .ascent import Cost
from .optimiser import Optimizer, Trials, maximize
from .planning import Plan, plan
from .scene import Scene
from .variables import Choice

__all__ = ["Choice", "Cost", "Optimizer", "Plan", "Scene", "Trials", "maximize", "plan"]
