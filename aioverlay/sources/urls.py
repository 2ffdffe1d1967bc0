"""Addresses as text."""

import re
from urllib.parse import urljoin, urlsplit

_FILE_ENDINGS = "md|markdown|txt|text|x?html?|pdf|jsonl?|xml|rss|atom|csv|tsv|log|rst|docx?|ya?ml|toml|py|js|wav"
_LOCAL_HOST = r"localhost|\d{1,3}(?:\.\d{1,3}){3}"
BARE_ADDRESS = re.compile(
    rf"(?:{_LOCAL_HOST}|(?:[\w-]{{1,63}}\.){{1,8}}(?!(?:{_FILE_ENDINGS})$)[a-z]{{2,24}})(?::\d+)?(?:[/?#]\S*)?", re.I
)
_SPOKEN_MARKS = {"dot": ".", "slash": "/", "forward slash": "/", "dash": "-", "hyphen": "-", "colon": ":"}
_SPOKEN_MARK = re.compile(rf" ({'|'.join(_SPOKEN_MARKS)}) ", re.I)


def with_scheme(address: str) -> str:
    """`example.com` as a browser would take it."""
    if not BARE_ADDRESS.fullmatch(address):
        return address
    return ("http://" if re.match(rf"(?:{_LOCAL_HOST})(?![\w.-])", address) else "https://") + address


def absolute(target: str, base: str) -> str:
    """Where a link leads, or nothing if it is malformed or a script."""
    try:
        url = urljoin(base, target.strip())
    except ValueError:
        return ""
    return "" if url.lower().startswith(("javascript:", "data:")) else url


def is_web(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return (
            parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and "\\" not in parts.netloc
        )
    except ValueError:
        return False


def host_of(url: str) -> str:
    return (urlsplit(url).hostname or "") if is_web(url) else ""


def written(speech: str) -> str:
    """With "example dot com slash help" spelled as an address."""
    return _SPOKEN_MARK.sub(lambda mark: _SPOKEN_MARKS[mark[1].lower()], speech)


def mentions(speech: str, url: str) -> bool:
    """Whether the text holds this whole address, typed or spoken, give or take its scheme and `www.`."""

    def essence(address: str) -> str:
        return re.sub(r"^(https?://)?(www\.)?", "", address.lower().lstrip("(<\"'“").rstrip("/.,;:!?)>\"'”"))

    return essence(url) in map(essence, written(speech).split())
