"""A saved conversation as Markdown."""

import json
import re
from urllib.parse import quote

from aioverlay.app.history import Summary
from aioverlay.core.page import Visit
from aioverlay.core.text import one_line, printable
from aioverlay.core.transcript import CUT_MARK, Action, Transcript

HEADINGS = {"user": "You", "assistant": "Assistant"}


def as_markdown(summary: Summary, transcript: Transcript) -> str:
    """Turns are Markdown already, and stay as they are. Titles and tools' results are escaped."""
    blocks = [f"# {_escaped(one_line(summary.opening, 80))}", f"Model: {_escaped(summary.model or summary.backend)}"]
    documents: list[Visit] = []
    for turn in transcript.turns:
        blocks.append(f"## {HEADINGS[turn.role]}")
        if turn.documents and turn.documents != documents:
            blocks.append("About " + ", ".join(map(_link, turn.documents)))
        documents = turn.documents
        blocks += ["\n".join(map(_item, turn.actions)), _closed(turn.text.strip()), CUT_MARK * turn.interrupted]
    return printable("\n\n".join(filter(None, blocks))) + "\n"


def _closed(text: str) -> str:
    """A block of code that is left open would take in all later turns."""
    opening = ""
    for fence, rest in re.findall(r"^(`{3,}|~{3,})([^`\n]*)$", text, re.M):
        if not opening:
            opening = fence
        elif fence.startswith(opening) and not rest.strip():
            opening = ""
    return f"{text}\n{opening}".rstrip()


def _link(visit: Visit) -> str:
    label = _escaped(visit.title or visit.url)
    return f"[{label}]({quote(visit.url, safe='%/:?#&=@+,;')})" if visit.url else label


def _item(action: Action) -> str:
    call = f"{action.name} {json.dumps(action.args, ensure_ascii=False)}"
    return "- " + _escaped(f"{call}{'' if action.ok else ' (not done)'}: {action.result}")


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&#~|]", r"\\\g<0>", " ".join(text.split()))
