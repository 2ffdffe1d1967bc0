"""The ZIP archives that office files and books are, unpacked within limits."""

import re
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from aioverlay.core.errors import InputError
from aioverlay.sources.formats import MAX_BYTES, MB
from aioverlay.sources.formats.file import File

MAX_MEMBERS = 20_000

_MARKUP = re.compile(rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\0]*<")
# Office can save as "Strict Open XML", which has the same elements in namespaces that the libraries do not know.
_STRICT = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w+)/")


def open_archive(file: File) -> ZipFile:
    if file.data.count(b"PK\x01\x02") > MAX_MEMBERS:  # Each entry of the archive's index begins so.
        raise file.past_limit(MAX_MEMBERS, "parts")
    try:
        return ZipFile(BytesIO(file.data))
    except (BadZipFile, ValueError, NotImplementedError):
        raise InputError(f"{file.name} is damaged, or was cut short.") from None


def unpack(file: File, max_tags: int) -> dict[str, bytes]:
    """The parts by name. Pictures, fonts and the like stay packed, and are given as empty."""
    archive, parts, size, tags = open_archive(file), {}, 0, 0
    for member in archive.infolist():
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # Other methods unpack without a bound.
            raise BadZipFile
        with archive.open(member) as stream:
            data = stream.read(64)
            if _MARKUP.match(data) or member.filename.endswith(("mimetype", ".css")):
                if (size := size + member.file_size) > MAX_BYTES:
                    raise InputError(f"{file.name} unpacks to more than the limit of {MAX_BYTES // MB} MB.")
                data += stream.read(member.file_size)
            else:
                data = b""
        if (tags := tags + data.count(b"<")) > max_tags:
            raise file.past_limit(max_tags, "tags")
        parts[member.filename] = _STRICT.sub(rb"http://schemas.openxmlformats.org/\1/2006/", data)
    return parts


def repack(parts: dict[str, bytes]) -> BytesIO:
    """An archive that a library can safely open, since its sizes are true."""
    stream = BytesIO()
    with ZipFile(stream, "w") as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    stream.seek(0)
    return stream
