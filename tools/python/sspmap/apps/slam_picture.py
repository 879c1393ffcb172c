"""The picture of a SLAM run."""

from __future__ import annotations

import html
from collections.abc import Mapping

import numpy as np

from .._common import Array
from .slam_map import Slam
from .slam_trial import Trial

PANEL_PIXELS = 400
BORDER_PIXELS = 36
MOST_POINTS = 2000
GREY, ORANGE, BLUE, INK = "#b4b4b4", "#d55e00", "#0072b2", "#222"


def printable(name: str) -> str:
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in name)


class Panel:
    """A square view that holds the given points, with y upwards."""

    def __init__(self, points: Array, column: int) -> None:
        self._middle = (np.nanmin(points, axis=0) + np.nanmax(points, axis=0)) / 2
        self._scale = (PANEL_PIXELS - 2 * BORDER_PIXELS) / (2 * np.nanmax(np.abs(points - self._middle)) or 1)
        self._centre = PANEL_PIXELS * np.array([column + 0.5, 0.5]) + [0, BORDER_PIXELS / 2]

    def _pixels(self, points: Array) -> Array:
        return np.asarray(self._centre + (points - self._middle) * [self._scale, -self._scale])

    def line(self, points: Array, colour: str) -> str:
        kept = self._pixels(points[:: len(points) // MOST_POINTS + 1])
        corners = " ".join(f"{x:.1f},{y:.1f}" for x, y in kept)
        return f'<polyline points="{corners}" fill="none" stroke="{colour}" stroke-width="1.5"/>'

    def ring(self, point: Array) -> str:
        x, y = self._pixels(point)
        return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="6" fill="none" stroke="#777"/>'

    def dot(self, point: Array, name: str) -> str:
        x, y = self._pixels(point)
        return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3" fill="{INK}"/>' + _text(x + 7, y - 5, name, 10)

    def caption(self, title: str, length_scale: float) -> str:
        left, base = self._centre[0] - PANEL_PIXELS / 2 + BORDER_PIXELS, PANEL_PIXELS + BORDER_PIXELS / 2
        length = length_scale * self._scale
        bar = f'<path d="M{left:.1f} {base:.1f}h{length:.1f}" stroke="{INK}" stroke-width="2"/>'
        return (
            _text(left, 24, title, 14) + bar + _text(left + length + 6, base + 4, f"{length_scale:.3g}", 11)
        )


def _text(x: float, y: float, words: str, size: int) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" font-size="{size}">{html.escape(printable(words))}</text>'


def picture(slam: Slam, places: Mapping[str, Array], truth: Trial | None = None) -> str:
    """An SVG of dead reckoning beside the chip's path and map, over the truth if it is known."""
    reckoned = slam.recording.reckoned
    true_points = [*truth.path, *truth.landmarks.values()] if truth else []
    points = np.array([*reckoned, *slam.path, *places.values(), *true_points])
    left, right = Panel(points, 0), Panel(points, 1)
    width, height = 2 * PANEL_PIXELS, PANEL_PIXELS + BORDER_PIXELS
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        f'font-family="sans-serif" fill="{INK}">',
        f'<rect width="{width}" height="{height}" fill="white"/>',
    ]
    if truth:
        parts += [panel.line(truth.path, GREY) for panel in (left, right)]
        parts += [right.ring(place) for place in truth.landmarks.values()]
        parts.append(_text(width - 230, height - 14, "grey: the true path and landmarks", 11))
    parts += [left.line(reckoned, ORANGE), right.line(np.array([reckoned[0], *slam.path]), BLUE)]
    parts += [right.dot(place, name) for name, place in places.items()]
    parts.append(left.caption("Dead reckoning", slam.length_scale))
    parts.append(right.caption(f"SLAM on {slam.program.target}, and its map", slam.length_scale))
    return "\n".join([*parts, "</svg>\n"])
