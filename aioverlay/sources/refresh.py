"""Redirects that are written as `<meta http-equiv=refresh>`, or as a Refresh header."""

import re

import webencodings

MAX_DELAY_SECONDS = 10  # A later refresh is no redirect: it ends a session, or moves a slide show on.
SEARCHED_BYTES = 2**16
STUB_CHARS = 500  # A page with less text than this is only there to redirect.

_MENTION = re.compile(rb"http-equiv\s*=\s*[\"']?refresh", re.I)
_REFRESH = re.compile(r"""\s*(\d{1,9})[\d.]*[;,\s]+(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))""", re.I | re.S)


def refresh_target(data: bytes, media_type: str, charset: str | None, header: str | None) -> str:
    """The address, perhaps relative, to which a browser would soon go on from this page. Empty if it would stay."""
    if not header and "html" in (media_type or "html") and _MENTION.search(data, 0, SEARCHED_BYTES):
        header = _meta_content(data, charset)
    refresh = _REFRESH.match(header or "")
    return (refresh[2] or refresh[3] or refresh[4] or "") if refresh and int(refresh[1]) <= MAX_DELAY_SECONDS else ""


def _meta_content(data: bytes, charset: str | None) -> str | None:
    """Inside `<noscript>`, a link shortener's refresh leads to the page, and an article's to a plea for JavaScript."""
    from selectolax.lexbor import LexborHTMLParser

    encoding = webencodings.lookup(charset or "") or "utf-8"
    tree = LexborHTMLParser(webencodings.decode(data[:SEARCHED_BYTES], encoding)[0])
    tree.strip_tags(["script", "style"])
    if len(data) > SEARCHED_BYTES or (tree.body and len(tree.body.text(strip=True)) > STUB_CHARS):
        tree.strip_tags(["noscript"], recursive=True)
    meta = tree.css_first("meta[http-equiv=refresh i]")
    return meta.attributes.get("content") if meta else None
