"""Which format a file has: by its signature, else by what its server and its name say, else by how it begins."""

import re

import webencodings

from aioverlay.core.errors import InputError
from aioverlay.sources.formats import FORMATS, Format, by_media_type, by_name
from aioverlay.sources.formats.file import File

SAMPLE_BYTES = 16_384

_NOT_TEXT = "\0\1\2\3\4\5\6\ufffd"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"


def detect(file: File) -> Format:
    if file.data.startswith(b"PK\x03\x04"):
        return _by_parts(file)
    if file.data.startswith(_OLD_OFFICE):
        raise InputError(
            f"{file.name} is in an old Office format, or is locked with a password. "
            "Save it as .docx, .xlsx or .pptx, without one."
        )
    for format in FORMATS.values():
        if format.signature and re.match(format.signature, file.data[:1024], re.S):
            return format
    stated = _stated(file)
    if stated and stated.module == "pdf" and b"%PDF-" in file.data[:1024]:
        return stated
    start = webencodings.decode(file.data[:SAMPLE_BYTES], webencodings.lookup(file.charset or "") or "utf-8")[0]
    if "\0" in start and sum(map(start.count, _NOT_TEXT)) > 1 + len(start) // 1000:  # A log may hold a stray NUL.
        if stated and stated.is_binary:
            raise file.damaged(stated.label)
        raise InputError(f"{file.name} is a binary file of a kind that cannot be read. Save it as PDF or UTF-8 text.")
    if stated and not stated.is_binary:
        return stated
    from aioverlay.sources.formats.openings import by_opening

    return FORMATS[by_opening(re.sub(r"\r\n?", "\n", start))]


def _by_parts(file: File) -> Format:
    from aioverlay.sources.formats.archive import open_archive

    names = open_archive(file).namelist()
    for format in FORMATS.values():
        if format.part and any(re.fullmatch(format.part, name) for name in names):
            return format
    raise InputError(f"{file.name} is a ZIP archive, and no document that can be read. Unpack it, and name the folder.")


def _stated(file: File) -> Format | None:
    served, named = by_media_type(file.media_type), by_name(file.file_name)
    if file.media_type == "text/plain" and (not named or named.module == "html"):
        return FORMATS["code" if named else "markdown"]  # as a browser would show it
    return named if named is FORMATS["notebook"] and served is FORMATS["json"] else served or named
