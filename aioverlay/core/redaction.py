"""Keeps keys, passwords and the tokens in addresses out of what is sent, shown, logged and stored.

A secret is known by its shape: it is long and made of no words. The name beside a value only tips the balance, since
a commit's id and a session's id look alike.
"""

import re
from urllib.parse import quote, unquote

HIDDEN = "[hidden]"
SHORTEST_KEY = 8  # Anything shorter is a placeholder, and would match ordinary words.
SHORTEST_TOKEN = 16  # The ids of videos, products and posts are shorter than this.
MAX_NESTING = 3  # How many addresses may lie one inside another. A deeper one is hidden whole.

# The patterns are left for `re` to compile when each is first used, since every command imports this module.
_RUN = r"[A-Za-z0-9]+"
_PIECE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"
_VOWEL = r"(?i)[aeiouy]"
_DIGEST = r"(?i)(?<![a-z0-9])(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{16,})(?![a-z0-9])"

# These match a name as `_words` spells it, such as "x amz signature".
_SIGNATURE = r"(?:\bsig|signature|hmac)$"
_SECRET = r"(?:token|secret|passw(?:or)?d|api ?key|credentials?|\b(?:pwd?|pass|auth|authorization|jwt|otp))$"
_MAYBE_SECRET = r"(?:key|sess(?:ion)?(?: ?id)?|\b(?:sid|code|pin|ticket|nonce))$"
_GRANTS_ACCESS = r"\b(?:reset|invit|verif|confirm|activat|magic|unsubscribe|login|signin|share|(?:web)?hook)"
_IDENTIFIER = r"\b(?:id|uuid|guid|commits?|sha|ref|rev|revision|h|at|base|head|blob|tree|diff|v|version)$"

_LOGIN = r"(?<=://)(?<!ssh://)[^/?#\s]*@|(?<=ssh://)[^/?#\s:]*:[^/?#\s]*@"
_PARTS = r"(?is)((?:[a-z][a-z0-9+.-]*://)?[^/?#]*)([^?#]*)(\??)([^#]*)(#?)(.*)"
_NESTED = r"(?i)(?:[a-z][a-z0-9+.-]*:/)?/"
_PLACEHOLDER = r"[$<{\[*.]|%s$|[A-Z]+(?:_[A-Z]+)+$"
_ADDRESS = (
    r"(?i)(?:\b[a-z][a-z0-9+]{1,15}://|(?<![\w./-])(?:[\w-]{1,63}\.){1,8}[a-z]{2,24}(?::\d{1,5})?(?=[/?]))"
    r"""(?:[^\s<>"`()]|\([^\s()]*\))+"""
)
_PREFIXED = r"(?<![\w-])([A-Za-z]{2,10}|r8|ya29)[-_.]([A-Za-z0-9_-]{20,}(?:\.[A-Za-z0-9_-]{20,})*)"
_KEY_PREFIX = r"[a-z]?sk|AQ|key|token|api"
_LABELLED = r"""(?<![\w-])([\w-]{1,40})(["']? ?[:=] ?["']?|(?<=[Bb]earer) )(?=([\w.+/~-]{16,512}=*))"""
_KEY = (
    r"\bAIza[\w-]{30,}|\bA[KS]IA[A-Z0-9]{16}\b|(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|(?<=[:/]api_key/)[^/,\s]+"
    r"|(?<=PRIVATE KEY-----\n)[A-Za-z0-9+/=\r\n]{40,}(?=\n-----END)"
)
_known: set[str] = set()


def keep_secret(key: str | None) -> None:
    """Have this key hidden from now on, whatever its shape."""
    if key and len(key) >= SHORTEST_KEY:
        _known.add(key)


def redact(text: str) -> str:
    """The text without keys, and with each address in it cleaned. Hashes, code and ordinary words stay."""
    text = _without_known(text)
    if "/" in text or "?" in text:  # Every address that can hold a secret has one of these.
        text = re.sub(_ADDRESS, _clean_address_in_text, re.sub(_LOGIN, "", text))
    return _without_keys(text)


def clean_url(url: str) -> str:
    """The address without its `user:password@`, and with `HIDDEN` in place of each secret. The rest is untouched."""
    return _clean(_without_known(url), MAX_NESTING)


def holds_secret(url: str) -> bool:
    """Whether the address has a secret, or had one before it was cleaned. It should not be requested again unasked."""
    return HIDDEN in unquote(clean_url(url))


def _clean(url: str, depth: int) -> str:
    parts = re.fullmatch(_PARTS, re.sub(_LOGIN, "", url))
    assert parts
    origin, path, question_mark, query, hash_mark, fragment = parts.groups()
    if not origin.lower().startswith("file:"):
        path = _clean_path(path)
    route, mark, parameters = fragment.partition("?")
    if mark:  # An application that runs in the page keeps a path and a query of its own here.
        fragment = _clean_path(route) + mark + _clean_query(parameters, depth)
    else:
        fragment = _clean_query(fragment, depth) if "=" in fragment else _clean_path(fragment)
    return origin + path + question_mark + _clean_query(query, depth) + hash_mark + fragment


def _clean_path(path: str) -> str:
    """Digests in a path name commits and documents, so they stay unless the path says that they let someone in."""
    if not path:
        return path
    segments, before = [], ["", ""]
    for segment in path.split("/"):
        stem, *parameters = segment.split(";")
        text = unquote(stem)
        grants = any(re.search(_GRANTS_ACCESS, name) or re.search(_SECRET, name) for name in before)
        if re.search(_MAYBE_SECRET, before[-1]) or (grants and not re.search(_IDENTIFIER, before[-1])):
            secret = _has_digest(text) or _noise(text) >= SHORTEST_KEY
        else:
            secret = _is_token(re.sub(_DIGEST, "", text))
        hidden = secret or _without_keys(text) != text
        segments.append(";".join([HIDDEN if hidden else stem, *(_clean_parameter(each, 0) for each in parameters)]))
        words = _words(text)
        before = [before[-1], words if words.count(" ") < 2 else ""]  # A longer one is a title, and says nothing.
    return "/".join(segments)


def _clean_query(query: str, depth: int) -> str:
    if not query:
        return query
    parameters = query.split("&")
    cleaned = [_clean_parameter(parameter, depth) for parameter in parameters]
    # A signature covers the whole query, which also names the account and is of no use without it.
    signed = any(each.endswith(HIDDEN) and re.search(_SIGNATURE, _words(each.partition("=")[0])) for each in cleaned)
    return HIDDEN if signed else "&".join(cleaned)


def _clean_parameter(parameter: str, depth: int) -> str:
    name, equals, value = parameter.partition("=")
    if not value.strip("="):
        return HIDDEN if _is_secret("", unquote(name)) else parameter
    text = value
    for _ in range(MAX_NESTING):  # An inner address may have been escaped more than once.
        if not re.match(_NESTED, text):
            text = unquote(text)
    if re.match(_NESTED, text) and not _is_named_secret(_words(name), text):
        cleaned = _clean(text, depth - 1) if depth else HIDDEN
        if cleaned == text:
            return parameter
        return name + equals + (cleaned if text == value else quote(cleaned, safe="[]"))
    return name + equals + HIDDEN if _is_secret(_words(name), text) else parameter


def _is_secret(name: str, value: str) -> bool:
    if _is_named_secret(name, value) or _without_keys(value) != value:
        return True
    if re.search(_IDENTIFIER, name):
        value = re.sub(_DIGEST, "", value)
    return _has_digest(value) or _is_token(value)


def _is_named_secret(name: str, value: str) -> bool:
    if re.match(_PLACEHOLDER, value):
        return False
    if re.search(_SECRET, name) or re.search(_SIGNATURE, name):
        return True
    return bool(re.search(_MAYBE_SECRET, name) and len(value) >= 6 and (re.search(r"\d", value) or _noise(value)))


def _clean_address_in_text(match: re.Match[str]) -> str:
    address = match[0].rstrip(".,;:!?'*")
    return _clean(address, MAX_NESTING) + match[0][len(address) :]


def _without_known(text: str) -> str:
    for key in sorted(_known, key=len, reverse=True):
        text = text.replace(key, HIDDEN)
    return text


def _without_keys(text: str) -> str:
    """Keys are a maker's short prefix and a long random body, or a random value under a name such as `API_KEY`."""
    text = re.sub(_PREFIXED, lambda match: HIDDEN if _is_key(*match.groups()) else match[0], re.sub(_KEY, HIDDEN, text))
    kept, end = [], 0
    for match in re.finditer(_LABELLED, text):
        name, value = _words(match[1]), match[3].rstrip(".")
        labelled = re.search(_SECRET, name) or name.endswith((" key", "bearer"))
        if labelled and match.end() >= end and (_has_digest(value) or _noise(value) >= SHORTEST_KEY):
            kept += [text[end : match.end()], HIDDEN]
            end = match.end() + len(value)
    return "".join([*kept, text[end:]])


def _is_key(prefix: str, body: str) -> bool:
    if re.fullmatch(_KEY_PREFIX, prefix) and any(len(run) >= 20 for run in re.findall("[A-Za-z0-9]+", body)):
        return prefix not in ("key", "token", "api") or _has_digest(body) or _is_token(body)
    return _is_token(re.sub(_DIGEST, "", body))


def _has_digest(text: str) -> bool:
    """Whether it holds a UUID or a long hexadecimal number. A decimal one is a time or a serial number."""
    return any(not digest.isdigit() for digest in re.findall(_DIGEST, text))


def _is_token(text: str) -> bool:
    """Dashes and underscores fall anywhere in a token, so it is judged both with and without them."""
    joined = re.sub("[-_]", "", text)
    mixed = _noise(text) >= SHORTEST_KEY and joined != joined.lower()
    return _noise(joined if mixed else text) >= SHORTEST_TOKEN or _noise(text) >= SHORTEST_TOKEN


def _noise(text: str) -> int:
    """How many characters lie in runs that keep changing between capitals, small letters and digits."""
    count = 0
    for run in re.findall(_RUN, text):
        pieces = re.findall(_PIECE, run)
        # Among small letters, a string of capitals is no word.
        spelled = sum(len(piece) for piece in pieces if _is_word(piece) and (run.isupper() or not piece.isupper()))
        numbers = sum(piece.isdigit() for piece in pieces)
        if numbers >= 4 or (len(pieces) >= 3 and spelled < 0.6 * len(run)):
            count += len(run)
    return count


def _is_word(piece: str) -> bool:
    """A guess from where the vowels fall. Four digits or more count too, as names hold years and sizes."""
    if piece.isdigit():
        return len(piece) >= 4
    consonants = re.split(_VOWEL, piece)
    return 3 <= len(piece) <= 5 * (len(consonants) - 1) and max(map(len, consonants)) <= 4


def _words(name: str) -> str:
    return " ".join(re.findall(_PIECE, unquote(name[-60:]))).lower()
