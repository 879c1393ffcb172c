"""SVG pictures of an optimisation and of a plan."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .._common import Array
from .optimiser import Trials
from .planning import Plan
from .scene import Scene

_PANEL, _LEFT, _TOP, _SIDE = 330, 60, 34, 255
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")


class _Panel:
    """Axes that span a range of x and of y, with y upwards."""

    def __init__(self, column: int, title: str, ranges: Array, to_scale: bool = False) -> None:
        self._low, spans = ranges[:, 0], np.where(np.ptp(ranges, axis=1) > 0, np.ptp(ranges, axis=1), 1)
        self._scale = _SIDE / (np.full(2, spans.max()) if to_scale else spans)
        width, height = spans * self._scale
        left, bottom = self._corner = np.array([column * _PANEL + _LEFT, _TOP + height])
        self.parts = [
            f'<text x="{left:.0f}" y="20" font-size="13">{title}</text>',
            f'<rect x="{left:.0f}" y="{_TOP}" width="{width:.0f}" height="{height:.0f}" '
            'fill="none" stroke="#bbb"/>',
        ]
        across = [(left, bottom + 15, "start"), (left + width, bottom + 15, "end")]
        up = [(left - 5, bottom, "end"), (left - 5, _TOP + 9, "end")]
        for (x, y, anchor), number in zip(across + up, ranges.ravel(), strict=True):
            self.parts.append(f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{number:.4g}</text>')

    def _pixels(self, points: Array) -> Array:
        return np.asarray(self._corner + (points - self._low) * self._scale * [1, -1])

    def line(self, points: Array, colour: str) -> None:
        corners = " ".join(f"{x:.1f},{y:.1f}" for x, y in self._pixels(points))
        self.parts.append(f'<polyline points="{corners}" fill="none" stroke="{colour}" stroke-width="2"/>')

    def dots(self, points: Array, colour: str, radius: float = 2.5, opacity: float = 1) -> None:
        circles = "".join(
            f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius:.1f}"/>' for x, y in self._pixels(points)
        )
        self.parts.append(f'<g fill="{colour}" fill-opacity="{opacity}">{circles}</g>')

    def disc(self, centre: Array, radius: float) -> None:
        self.dots(centre[None], "#777", radius * self._scale[0], 0.25)


def _progress(column: int, values: Array) -> _Panel:
    trials = np.column_stack([np.arange(1, len(values) + 1), values])[np.isfinite(values)]
    ranges = np.array([[1, len(values)], [trials[:, 1].min(), trials[:, 1].max()]])
    panel = _Panel(column, "Each trial's value, and the best so far", ranges)
    panel.dots(trials, "#777", 2, 0.5)
    panel.line(np.maximum.accumulate(trials), _COLOURS[1])
    return panel


def _svg(panels: Sequence[_Panel]) -> str:
    width, height = _PANEL * len(panels), _TOP + _SIDE + 26
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        f'font-family="sans-serif" font-size="11"><rect width="{width}" height="{height}" fill="white"/>'
    )
    return "\n".join([head, *(part for panel in panels for part in panel.parts), "</svg>\n"])


def trials_picture(trials: Trials) -> str:
    """The progress, beside the points tried if two variables are numbers."""
    panels = [_progress(0, trials.y)]
    shown = [index for index, item in enumerate(trials.best_x) if isinstance(item, float)][:2]
    if len(shown) == 2:
        points = trials.x[:, shown].astype(float)
        ranges = np.column_stack([points.min(axis=0), points.max(axis=0)])
        panels.append(_Panel(1, "Points tried (x{}, x{}), and the best".format(*shown), ranges))
        panels[1].dots(points, _COLOURS[0], 3, 0.4)
        panels[1].dots(trials.best_x[None, shown].astype(float), _COLOURS[1], 4)
    return _svg(panels)


def plan_picture(scene: Scene, plan: Plan) -> str:
    """Two views of the paths, each from a large dot, and the progress."""
    panels = []
    for column, (title, axes) in enumerate([("From above (x, y)", [0, 1]), ("From the side (x, z)", [0, 2])]):
        panel = _Panel(column, title, scene.box[axes], to_scale=True)
        for obstacle in scene.obstacles:
            panel.disc(obstacle[axes], obstacle[3])
        for agent, path in enumerate(plan.paths[..., axes]):
            colour = _COLOURS[agent % len(_COLOURS)]
            panel.line(path, colour)
            panel.dots(path, colour)
            panel.dots(path[:1], colour, 5)
        panels.append(panel)
    return _svg([*panels, _progress(2, plan.trials.y)])
