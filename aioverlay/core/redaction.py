"""Keeps keys and passwords out of messages, logs and stored history."""

import re

HIDDEN = "[hidden]"
SHORTEST_KEY = 8  # anything shorter is a placeholder, and would match ordinary words

_LOGIN = re.compile(r"(?<=://)[^/?#\s]*@")
_KEY = re.compile(r"\bAIza[\w-]{30,}|\bsk-proj-[\w-]{32,}|\bsk-\w{32,}|(?<=[:/]api_key/)[^/,\s]+")
_known: set[str] = set()


def keep_secret(key: str | None) -> None:
    if key and len(key) >= SHORTEST_KEY:
        _known.add(key)


def redact(text: str) -> str:
    """Without the keys we were given, what has the shape of a key, and the `user:password@` of any address."""
    for key in sorted(_known, key=len, reverse=True):
        text = text.replace(key, HIDDEN)
    return _KEY.sub(HIDDEN, _LOGIN.sub("", text))
