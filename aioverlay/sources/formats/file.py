"""A document's bytes, with what is known of them."""

import re
from dataclasses import dataclass, field, replace
from io import BytesIO
from pathlib import PurePosixPath
from typing import BinaryIO, cast

import webencodings

from aioverlay.core.errors import InputError
from aioverlay.core.text import read_stream

SAMPLE_BYTES = 2**16  # that an encoding is guessed from


@dataclass(frozen=True)
class File:
    data: bytes = field(repr=False)
    name: str  # stands for the source in errors
    url: str = ""
    file_name: str = ""
    media_type: str = ""  # as a server stated it
    charset: str | None = None

    @property
    def extension(self) -> str:
        return PurePosixPath(self.file_name).suffix[1:].lower()

    def text(self, declared: str | None = None) -> str:
        """With plain newlines. `declared` is the encoding that the document itself names."""
        return re.sub(r"\r\n?", "\n", decode(self.data, self.charset, declared))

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
    """By the byte order mark or the first known charset. If neither fits, it is UTF-8 or what chardet finds."""
    stated = next(filter(None, map(webencodings.lookup, filter(None, charsets))), webencodings.UTF8)
    try:
        return str(webencodings.decode(data, stated, errors="strict")[0])
    except UnicodeError:
        text = str(webencodings.decode(data, stated)[0])
    if text.count("\ufffd") * 4 < len(text) - len(text.encode("ascii", "ignore")):  # only a few stray bytes
        return text
    import chardet

    # Lines of plain ASCII, which may fill the start of a long file, say nothing of its encoding.
    first = re.search(rb"[\x80-\xff]", data)
    start = max(0, first.start() - 1024) if first else 0
    return data.decode(chardet.detect(data[start : start + SAMPLE_BYTES])["encoding"] or "utf-8", "replace")
