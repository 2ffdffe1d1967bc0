"""Subtitles, as paragraphs that each begin with their time."""

import re
from html import unescape

from pysubs2 import SSAFile
from pysubs2.exceptions import Pysubs2Error

from aioverlay.core.page import Page
from aioverlay.sources.formats.file import File

MAX_CUE_CHARS = 5000  # The library may take time in the square of it.
MAX_PAUSE_MS = 3000
PARAGRAPH_CHARS = 300  # after which the next full stop ends it

_VOICE = re.compile(r"<v(?:\.[\w.]{1,50})? ([^<>\n]{1,80})>")
_TAG = re.compile(r"</?(?:[cv]|lang|ruby|rt|font|\d[\d:.]+)\b[^<>\n]{0,80}>")
# What lies between the cues of WebVTT, which the library would take for part of the cue before.
_BETWEEN_CUES = re.compile(r"(?<=\n\n)(?:(?:NOTE|STYLE|REGION)\b(?:.++\n?)*+|(?!.*-->).++\n(?=.*-->))")


def read(file: File) -> Page:
    text = re.sub(r"\n\s*\n", "\n\n", file.text().strip())
    if max(map(len, text.split("\n" if text.startswith("[") else "-->"))) > MAX_CUE_CHARS:
        raise file.past_limit(MAX_CUE_CHARS, "characters in one subtitle")
    if text.startswith("WEBVTT"):
        text = _BETWEEN_CUES.sub("", text)
    try:
        cues = SSAFile.from_string(_TAG.sub("", _VOICE.sub(r"\1: ", text)))
    except (Pysubs2Error, ValueError, LookupError):
        raise file.damaged("subtitle") from None
    cues.sort()
    paragraphs: list[str] = []
    end, shown = 0, list[str]()
    for cue in cues:
        if cue.is_comment or cue.is_drawing:
            continue
        lines = [" ".join(line.split()) for line in unescape(cue.plaintext).splitlines() if line.strip()]
        # Automatic captions roll: each cue repeats the last line of the one before.
        is_rolled = cue.start <= end + 50 and lines[:1] == shown[-1:]
        words, pause = " ".join(lines[is_rolled:]), cue.start - end
        end, shown = cue.end, lines
        if not words:
            continue
        words = f"{cue.name}: {words}" if cue.name else words
        if not paragraphs or pause > MAX_PAUSE_MS or _is_full(paragraphs[-1]):
            paragraphs.append(f"[{_clock(cue.start)}]")
        paragraphs[-1] += f" {words}"
    return Page(text="\n\n".join(paragraphs))


def _is_full(paragraph: str) -> bool:
    return len(paragraph) > PARAGRAPH_CHARS * (1 if paragraph[-1] in ".!?。" else 2)


def _clock(milliseconds: int) -> str:
    minutes, seconds = divmod(max(0, milliseconds) // 1000, 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"
