"""Two scatter plots as SVG: cost, and p95 delay, against recall."""

from __future__ import annotations

import math
from html import escape

from benchmarks.audit.scoring import RECALL

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_LEFT, _TOP, _WIDTH, _HEIGHT = 60, 30, 600, 260


def scatter(systems, figure, axis):
    """`figure` gives a system's place on the logarithmic axis."""
    places = {name: math.log10(max(figure(result), 1e-6)) for name, result in systems.items()}
    low, high = math.floor(min(places.values())), math.floor(max(places.values())) + 1
    floor = math.floor(10 * min(result["recall"]["interval"][0] for result in systems.values()))

    def x(power):
        return round(_LEFT + _WIDTH * (power - low) / (high - low), 1)

    def y(recall):
        return round(_TOP + _HEIGHT * (1 - recall) / (1 - floor / 10), 1)

    def line(x1, y1, x2, y2, colour="#ddd", dashes="none"):
        return f'<path d="M{x1} {y1}L{x2} {y2}" stroke="{colour}" stroke-dasharray="{dashes}"/>'

    def text(across, down, words, anchor="middle"):
        return f'<text x="{across}" y="{down}" text-anchor="{anchor}">{escape(words)}</text>'

    bottom, right = _TOP + _HEIGHT, _LEFT + _WIDTH
    parts = [text(_LEFT, 18, "Recall on synthetic episodes, with its 95% interval. Dashed: the target.", "start")]
    for power in range(low, high + 1):
        parts += [line(x(power), _TOP, x(power), bottom), text(x(power), bottom + 16, f"{10**power:g}")]
    for tenth in range(floor, 11):
        parts += [
            line(_LEFT, y(tenth / 10), right, y(tenth / 10)),
            text(_LEFT - 6, y(tenth / 10) + 4, f"{tenth}0%", "end"),
        ]
    parts += [line(_LEFT, y(RECALL), right, y(RECALL), "#555", "4 3"), text(_LEFT + _WIDTH / 2, bottom + 36, axis)]
    for index, (name, result) in enumerate(systems.items()):
        colour, at, row = _COLOURS[index % len(_COLOURS)], x(places[name]), bottom + 62 + 18 * index
        least, most = result["recall"]["interval"]
        note = f"{name}: {result['false_flags']['rate']:.1%} false flags, {result['unresolved']['rate']:.1%} unresolved"
        parts += [line(at, y(least), at, y(most), colour), text(_LEFT + 12, row + 4, note, "start")]
        parts += [
            f'<circle cx="{a}" cy="{b}" r="4" fill="{colour}"/>'
            for a, b in ((at, y(result["recall"]["rate"])), (_LEFT, row))
        ]
    size = f'width="{right + 30}" height="{bottom + 66 + 18 * len(systems)}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([head, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])
