"""Addresses as text."""

import re
from urllib.parse import urljoin, urlsplit

# `re` compiles each pattern when it is first used, which opening a file never does.
_LOCAL_HOST = r"localhost|\d{1,3}(?:\.\d{1,3}){3}"
_BARE_ADDRESS = (
    rf"(?i)(?P<host>{_LOCAL_HOST}|(?:[\w-]{{1,63}}\.){{1,8}}[a-z]{{2,24}})(?::\d+)?(?:(?P<path>/)\S*|[?#]\S*)?"
)
# Files can end in anything, so these list what sites end in. An ending that is left out only costs the user `https://`.
_COUNTRIES = "ar|at|au|be|br|ca|ch|cn|cz|de|dk|es|eu|fi|fr|gr|hu|ie|il|it|jp|kr|mx|nl|no|nz|pt|ru|se|tr|tw|ua|uk|us|za"
_NEVER_A_FILE = (
    rf"(?i){_LOCAL_HOST}|www\..+\..+|.+\.(?:com|net|edu|gov|io|(?:com?|org|net|edu|gov|ac)\.(?:{_COUNTRIES}))"
)
_USUALLY_A_SITE = rf"(?i).+\.(?:org|info|biz|dev|ai|co|me|tv|fm|xyz|blog|news|int|mil|{_COUNTRIES})"
_NEVER_A_SITE = r"(?i).+\.(?:txt|x?html?|pdf|jsonl?|xml|[ct]sv|log|(?:doc|xls|ppt)x?|ya?ml|toml|png|jpe?g)"
_SPOKEN_MARKS = {"dot": ".", "slash": "/", "forward slash": "/", "dash": "-", "hyphen": "-", "colon": ":"}
_SPOKEN_MARK = rf"(?i) ({'|'.join(_SPOKEN_MARKS)}) "


def cannot_be_a_file(name: str) -> bool:
    """Whether a name without a scheme is surely a site's: `example.com` or `example.org/a`, but not `notes.org`."""
    if not (parts := re.fullmatch(_BARE_ADDRESS, name)):
        return False
    return bool(
        re.fullmatch(_NEVER_A_FILE, parts["host"]) or (parts["path"] and re.fullmatch(_USUALLY_A_SITE, parts["host"]))
    )


def could_be_a_site(name: str) -> bool:
    return bool((parts := re.fullmatch(_BARE_ADDRESS, name)) and not re.fullmatch(_NEVER_A_SITE, parts["host"]))


def with_scheme(address: str) -> str:
    """An address that was given as a site's, as a browser would take it. A name such as `main.rs` is left as it is."""
    parts = re.fullmatch(_BARE_ADDRESS, address)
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
    return re.sub(_SPOKEN_MARK, lambda mark: _SPOKEN_MARKS[mark[1].lower()], speech)


def mentions(speech: str, url: str) -> bool:
    """Whether the text holds this whole address, typed or spoken, give or take its scheme and `www.`."""

    def essence(address: str) -> str:
        return re.sub(r"^(https?://)?(www\.)?", "", address.lower().lstrip("(<\"'“").rstrip("/.,;:!?)>\"'”"))

    return essence(url) in map(essence, written(speech).split())
