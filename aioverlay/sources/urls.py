"""Addresses as text."""

import re
from urllib.parse import urljoin, urlsplit

_LOCAL_HOST = r"localhost|\d{1,3}(?:\.\d{1,3}){3}"
BARE_ADDRESS = re.compile(
    rf"(?P<host>{_LOCAL_HOST}|(?:[\w-]{{1,63}}\.){{1,8}}[a-z]{{2,24}})(?::\d+)?(?:(?P<path>/)\S*|[?#]\S*)?", re.I
)
# Files can end in anything, so these list what sites end in. An ending that is left out only costs the user `https://`.
_COUNTRIES = "ar|at|au|be|br|ca|ch|cn|cz|de|dk|es|eu|fi|fr|gr|hu|ie|il|it|jp|kr|mx|nl|no|nz|pt|ru|se|tr|tw|ua|uk|us|za"
_NEVER_A_FILE = re.compile(
    rf"{_LOCAL_HOST}|www\..+\..+|.+\.(?:com|net|edu|gov|io|(?:com?|org|net|edu|gov|ac)\.(?:{_COUNTRIES}))", re.I
)
_USUALLY_A_SITE = re.compile(rf".+\.(?:org|info|biz|dev|ai|co|me|tv|fm|xyz|blog|news|int|mil|{_COUNTRIES})", re.I)
_NEVER_A_SITE = re.compile(
    r".+\.(?:txt|x?html?|pdf|jsonl?|xml|[ct]sv|log|(?:doc|xls|ppt)x?|ya?ml|toml|png|jpe?g)", re.I
)
_SPOKEN_MARKS = {"dot": ".", "slash": "/", "forward slash": "/", "dash": "-", "hyphen": "-", "colon": ":"}
_SPOKEN_MARK = re.compile(rf" ({'|'.join(_SPOKEN_MARKS)}) ", re.I)


def cannot_be_a_file(name: str) -> bool:
    """Whether a name without a scheme is surely a site's: `example.com` or `example.org/a`, but not `notes.org`."""
    if not (parts := BARE_ADDRESS.fullmatch(name)):
        return False
    return bool(_NEVER_A_FILE.fullmatch(parts["host"]) or (parts["path"] and _USUALLY_A_SITE.fullmatch(parts["host"])))


def could_be_a_site(name: str) -> bool:
    return bool((parts := BARE_ADDRESS.fullmatch(name)) and not _NEVER_A_SITE.fullmatch(parts["host"]))


def with_scheme(address: str) -> str:
    """An address that was given as a site's, as a browser would take it. A name such as `main.rs` is left as it is."""
    parts = BARE_ADDRESS.fullmatch(address)
    if not (parts and (parts["path"] or cannot_be_a_file(f"{parts['host']}/"))):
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
