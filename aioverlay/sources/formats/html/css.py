"""The rules of a style sheet that hold on a desktop screen."""

import re
from collections.abc import Iterator
from colorsys import hls_to_rgb

SCREEN_WIDTH = 1280
MAX_SELECTOR = 2000  # characters, which nested rules multiply

_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_COMMENT = re.compile(rf"({_STRING}|url\([^()]*+\))|/\*.*?(?:\*/|\Z)|<!--|-->", re.S)
_STATEMENT = re.compile(rf"((?:[^{{}};\"'(\\]++|{_STRING}|\([^(){{}}]*+\)|\\.|[\"'(\\])*+)([{{}};]|\Z)", re.S)
_ESCAPE = re.compile(r"\\(?:([0-9a-fA-F]{1,5}) ?|(.))")
_LENGTH = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:e\d{1,2})?)([a-z%]*)")
_PIXELS = {"pt": 4 / 3, "em": 16, "rem": 16, "in": 96, "cm": 38, "mm": 3.8, "vw": 12.8, "vh": 8, "ch": 8, "ex": 8}
_WIDTH = re.compile(r"(min|max)-(?:device-)?width\s*:\s*([\w.]+)|width\s*([<>])=?\s*([\w.]+)")
_OTHER_MEDIA = re.compile(r"print|speech|portrait|dark|reduce|forced-colors|contrast|coarse|:\s*none")
_COLOURS = {"white": "#fff", "black": "#000", "transparent": "#0000"}

Colour = tuple[float, float, float, float]  # red, green and blue up to 255, and opacity up to 1


def rules(sheet: str) -> Iterator[tuple[str, str]]:
    """Each selector list with one of its declarations, in order."""
    scopes: list[str | None] = [""]  # the selectors of each open block, or None where it does not apply
    for text, mark in _STATEMENT.findall(_COMMENT.sub(r"\1", sheet)):
        text, outer = text.strip(), scopes[-1]
        if mark == "{":
            scopes.append(None if outer is None else _scope(text, outer))
            continue
        if outer and text:
            yield outer, text
        if mark == "}" and len(scopes) > 1:
            scopes.pop()


def _scope(prelude: str, outer: str) -> str | None:
    if prelude.startswith("@"):
        rule = prelude.lower()
        holds = on_screen(rule[6:]) if rule.startswith("@media") else re.match(r"@layer|@supports(?!\s*not)", rule)
        return outer if holds else None
    if not outer:
        return prelude
    nested = (part if "&" in part else f"& {part}" for part in selectors(prelude))
    too_long = len(outer) * (prelude.count("&") + prelude.count(",") + 1) > MAX_SELECTOR
    return None if too_long else ",".join(nested).replace("&", f":is({outer})")


def on_screen(media: str) -> bool:
    """Whether a media query list holds."""

    def holds(query: str) -> bool:
        bounds = ((kind == "min" or sign == ">", pixels(a or b) or 0) for kind, a, sign, b in _WIDTH.findall(query))
        fits = all(width <= SCREEN_WIDTH if least else width >= SCREEN_WIDTH for least, width in bounds)
        return (fits and not _OTHER_MEDIA.search(query)) != query.strip().startswith("not")

    return any(map(holds, media.lower().split(",")))


def selectors(selector_list: str) -> Iterator[str]:
    depth = start = 0
    for mark in re.finditer(r"\\.|[(),\[\]]", selector_list):
        depth += (mark[0] in "([") - (mark[0] in ")]")
        if mark[0] == "," and not depth:
            yield selector_list[start : mark.start()].strip()
            start = mark.end()
    yield selector_list[start:].strip()


def specificity(selector: str) -> int:
    selector = re.sub(r"\\.|:where\([^()]*\)|:(?:not|is|has)\b|(?<=\[)[^\[\]]*", "", selector)
    tags = len(re.findall(r"(?:^|[\s>+~(])[a-zA-Z]", selector))
    return selector.count("#") * 10_000 + sum(map(selector.count, ".[:")) * 100 + tags


def declaration(text: str) -> tuple[str, str, bool]:
    """The property, its value, and whether it is important."""
    name, _, value = unescaped(text).partition(":")
    value, mark, _ = value.partition("!")
    name = name.strip()
    return name if name.startswith("--") else name.lower(), value.strip(), bool(mark)


def unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda escape: escape[2] or chr(int(escape[1], 16)), text) if "\\" in text else text


def pixels(length: str) -> float | None:
    """A percentage counts as that many pixels."""
    found = _LENGTH.fullmatch(length[:40])
    return float(found[1]) * _PIXELS.get(found[2], 1) if found else None


def colour(value: str) -> Colour | None:
    value = _COLOURS.get(value, value)
    if re.fullmatch(r"#(?:[0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})", value):
        digits = value[1:] if len(value) > 5 else "".join(digit * 2 for digit in value[1:])
        red, green, blue, alpha = bytes.fromhex(digits.ljust(8, "f"))
        return red, green, blue, alpha / 255
    if found := re.fullmatch(r"(rgb|hsl)a?\(([\d.,%/ ]{5,60})\)", value):
        parts = [(float(number), percent) for number, percent in re.findall(r"(\d*\.?\d+)(%?)", found[2])]
        if len(parts) >= 3:
            opacity = parts[3][0] / (100 if parts[3][1] else 1) if len(parts) > 3 else 1
            if found[1] == "hsl":
                channels = [255 * c for c in hls_to_rgb(parts[0][0] / 360, parts[2][0] / 100, parts[1][0] / 100)]
            else:
                channels = [number * (2.55 if percent else 1) for number, percent in parts]
            return channels[0], channels[1], channels[2], opacity
    return None
