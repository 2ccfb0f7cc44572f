"""Faults found against calls, as SVG: a panel for each service, and a line for each tool."""

import math
from html import escape

_COLOURS = {"Skeptic": "#0072b2", "Schemathesis": "#d55e00"}
_WIDTH, _HEIGHT, _LEFT, _TOP, _GAP, _ACROSS = 230, 150, 44, 66, 56, 3
_FEWEST = 50  # calls, where the logarithmic axis starts


def plot(services):
    """`services` has, by name, the faults in the key (`of`) and each tool's `curve` of [calls, found]."""
    most = max(calls for each in services.values() for tool in _COLOURS for calls, _ in each[tool]["curve"])
    parts = [_text(_LEFT, 20, "Known faults found, against calls made", "start", weight="bold")]
    for place, (tool, colour) in enumerate(_COLOURS.items()):
        parts.append(_text(_LEFT + 300 + 80 * place, 20, f"● {tool}", "start", colour))
    for place, (name, figures) in enumerate(services.items()):
        row, column = divmod(place, _ACROSS)
        corner = f"{_LEFT + column * (_WIDTH + _GAP)} {_TOP + row * (_HEIGHT + _GAP)}"
        parts += [f'<g transform="translate({corner})">', *_panel(name, figures, most), "</g>"]
    rows = math.ceil(len(services) / _ACROSS)
    size = f'width="{_ACROSS * (_WIDTH + _GAP) + 10}" height="{_TOP + rows * (_HEIGHT + _GAP) - 24}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([head, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])


def _panel(name, figures, most):
    def x(calls):
        return round(_WIDTH * math.log(max(calls, _FEWEST) / _FEWEST) / math.log(most / _FEWEST), 1)

    def y(found):
        return round(_HEIGHT * (1 - found / figures["of"]), 1)

    yield _text(0, -10, f"{name}: {figures['of']} known faults", "start")
    for calls in (each for each in (100, 500, 2000, 10_000, 50_000) if each <= most):
        yield f'<path d="M{x(calls)} 0V{_HEIGHT}" stroke="#ddd"/>' + _text(x(calls), _HEIGHT + 16, f"{calls:,}")
    for found in range(0, figures["of"] + 1, 5):
        yield f'<path d="M0 {y(found)}H{_WIDTH}" stroke="#ddd"/>' + _text(-6, y(found) + 4, str(found), "end")
    for tool, colour in _COLOURS.items():
        points = [(x(calls), y(found)) for calls, found in figures[tool]["curve"]]
        joined = " ".join(f"{across},{down}" for across, down in points)
        yield f'<polyline points="{joined}" fill="none" stroke="{colour}" stroke-width="2"/>'
        yield from (f'<circle cx="{across}" cy="{down}" r="3" fill="{colour}"/>' for across, down in points)


def _text(across, down, words, anchor="middle", colour="#222", weight="normal"):
    look = f'text-anchor="{anchor}" fill="{colour}" font-weight="{weight}"'
    return f'<text x="{across}" y="{down}" {look}>{escape(words)}</text>'
