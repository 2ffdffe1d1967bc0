"""Takes Markdown's marks out of a text, and leaves the symbols that mean something."""

import re

# Every repeat is bounded, or possessive and tried once, so that no text takes long.
_LINK = re.compile(r"!?\[([^\[\]]{0,300}+)\]\([^()]{0,2000}+\)")
_FOOTNOTE = re.compile(r"\[\^\w{1,20}\]|(?:(?<=[.,;:!?\]”\"])|(?<=\w{4}))\[\d{1,3}\]")
_LINE_START = re.compile(r"(?m)^[^\S\n]*+(?:(?:#++|>++|[-*+•])(?:[^\S\n]++|$))++")
_TAG = re.compile(r"</?(?:a|b|i|u|p|br|hr|em|strong|code|kbd|span|div|sub|sup|small|mark|ul|ol|li) ?/?>")
_RULE = re.compile(r":?[-=_*]{4,}+:?|:?-{3}:?|={3}")
_EMPHASIS = re.compile(r"(?<![\w*)])(\*{1,3}+|_{1,3}+)(?=\S)([^*_\n]{1,500}+)(?<=\S)\1")
_CODE = re.compile(r"`([^`\n]{1,300}+)`")


def unmarked(markdown: str) -> str:
    """The words that a reader of the rendered text sees, on one line."""
    text = _FOOTNOTE.sub("", _LINK.sub(r"\1", markdown))
    text = _RULE.sub(" ", _TAG.sub(" ", _LINE_START.sub("", text)))
    return " ".join(_CODE.sub(r"\1", _EMPHASIS.sub(r"\2", text)).split())
