"""A document's bytes, with what is known of them."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from io import BytesIO
from itertools import islice
from pathlib import PurePosixPath
from typing import BinaryIO, cast

import webencodings

from aioverlay.core.errors import InputError
from aioverlay.core.text import read_stream

SAMPLE_LINES = 500  # that an encoding is guessed from
# What Windows and Excel save in each country, and a few that Macs and Unix did. Rarer ones would only mislead a guess.
LEGACY = [f"cp{page}" for page in (874, 932, 949, *range(1250, 1259))]
LEGACY += ["gb18030", "big5", "euc-jp", "koi8-r", "koi8-u", "mac-roman", "iso-8859-2"]


@dataclass(frozen=True, eq=False)
class File:
    """Bytes to be read, and all that is known of them."""

    data: bytes = field(repr=False)
    name: str  # stands for the source in errors
    url: str = ""
    file_name: str = ""
    media_type: str = ""  # as a server stated it
    charset: str | None = None
    style_sheets: dict[str, str] = field(default_factory=dict, repr=False)  # by the `href` of a page's link to each

    @property
    def extension(self) -> str:
        return PurePosixPath(self.file_name).suffix[1:].lower()

    def text(self, declared: str | None = None) -> str:
        """With plain newlines and no colour codes. `declared` is the encoding that the document itself names."""
        text = decode(self.data, self.charset, declared).replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
        return re.sub(r"\x1b\[[\d;]*[mK]", "", text)

    def gunzipped(self, limit: int) -> "File":
        import gzip
        import zlib

        try:
            with gzip.open(BytesIO(self.data)) as stream:
                data = read_stream(cast(BinaryIO, stream), f"{self.name}, unpacked,", limit)
        except (OSError, EOFError, zlib.error):
            raise self.damaged("gzip") from None
        return replace(self, data=data, file_name=re.sub(r"(?i)\.gz$", "", self.file_name))

    def damaged(self, kind: str) -> InputError:
        return InputError(f"{self.name} is a damaged {kind} file, or none at all.")

    def past_limit(self, limit: int, things: str) -> InputError:
        return InputError(f"{self.name} has more than the limit of {limit:,} {things}.")


def decode(data: bytes, *charsets: str | None) -> str:
    """By the byte order mark, else as UTF-8, else by the first known charset, else as chardet finds."""
    stated = next(filter(None, map(webencodings.lookup, filter(None, charsets))), webencodings.UTF8)
    # A page that was saved again as UTF-8 still states its old encoding. Other text is hardly ever valid UTF-8.
    is_plain = data.isascii() or stated.name.startswith("utf-")
    for encoding in (stated,) if is_plain else (webencodings.UTF8, stated):
        with suppress(UnicodeError):
            return str(webencodings.decode(data, encoding, errors="strict")[0])
    text = str(webencodings.decode(data, stated)[0])
    if text.count("\ufffd") * 4 < len(text) - len(text.encode("ascii", "ignore")):  # only a few stray bytes
        return text
    import chardet

    # Tags and lines of plain ASCII say nothing of the encoding, and would drown what does.
    pieces = (piece[0] for piece in re.finditer(rb"[^\r\n<>]+", data) if not piece[0].isascii())
    found = chardet.detect(b"\n".join(islice(pieces, SAMPLE_LINES)), include_encodings=LEGACY, prefer_superset=True)
    return data.decode(found["encoding"] or "utf-8", "replace")
