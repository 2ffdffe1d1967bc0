"""Chrome's persona template language: conditionals, then numbering, then variables. Each pass is linear."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from aioverlay.core.errors import InputError

_OPENING = re.compile(r"\?\$\{(?P<name>\w+)\}\[", re.ASCII)
_ANY_MARK = re.compile(_OPENING.pattern + r"|(?P<otherwise>\]\{else\}\[)|\]\{\}\?", re.ASCII)
_NUMBER = re.compile(r"#\{(\d+)\}", re.ASCII)
_VARIABLE = re.compile(r"\$\{(\w+)\}", re.ASCII)
_FALSE = {"", "false", "0", "null"}
MAX_RENDERED = 64 * 2**20

Values = Mapping[str, str | bool]


class TemplateError(InputError):
    pass


class Rendered(NamedTuple):
    text: str
    used: frozenset[str]
    unknown: tuple[str, ...]  # these stay as typed


def render(template: str, values: Values) -> Rendered:
    text = _number(_choose_branches(template, values))
    names = Counter(_VARIABLE.findall(text))
    known = {name: _as_text(values[name]) for name in names if name in values}
    if sum(len(value) * names[name] for name, value in known.items()) > MAX_RENDERED:
        raise TemplateError(f"renders to more than the limit of {MAX_RENDERED // 2**20} MB.")
    text = _VARIABLE.sub(lambda match: known.get(match[1], match[0]), text)
    return Rendered(text, frozenset(known), tuple(name for name in names if name not in known))


def _as_text(value: str | bool) -> str:
    return value if isinstance(value, str) else str(value).lower()


def _is_true(value: str | bool) -> bool:
    return len(text := _as_text(value)) > len("false") or text.lower() not in _FALSE


def _choose_branches(template: str, values: Values) -> str:
    def error(mark: re.Match[str], problem: str) -> TemplateError:
        line = template.count("\n", 0, mark.start()) + 1
        column = mark.start() - template.rfind("\n", 0, mark.start())
        return TemplateError(f"line {line}, column {column}: {problem}")

    pieces: list[str] = []
    opening: re.Match[str] | None = None
    keep, had_else, position = True, False, 0
    while mark := (_ANY_MARK if opening else _OPENING).search(template, position):
        if keep:
            pieces.append(template[position : mark.start()])
        position = mark.end()
        if name := mark["name"]:
            if opening:
                raise error(mark, f"conditionals cannot nest; close `{opening[0]}` with `]{{}}?` first.")
            if name not in values:
                raise error(mark, f"unknown name `{name}` in a conditional. Set it with --var {name}=VALUE.")
            opening, keep, had_else = mark, _is_true(values[name]), False
        elif mark["otherwise"]:
            if had_else:
                raise error(mark, "a conditional takes only one `]{else}[`.")
            keep, had_else = not keep, True
        else:
            opening, keep = None, True
    if opening:
        raise error(opening, f"`{opening[0]}` is never closed with `]{{}}?`.")
    return "".join(pieces) + template[position:]


def _number(text: str) -> str:
    counts: Counter[str] = Counter()

    def next_number(match: re.Match[str]) -> str:
        counts[match[1]] += 1
        return str(counts[match[1]])

    return _NUMBER.sub(next_number, text)
