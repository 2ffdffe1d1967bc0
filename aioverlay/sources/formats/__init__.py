"""The table of formats. Each has a module here whose `read` makes a Page of a File, and which loads when needed."""

from pathlib import PurePosixPath
from typing import NamedTuple

MB = 2**20
MAX_BYTES = 64 * MB


class Format(NamedTuple):
    module: str
    label: str  # what a message calls such a file
    extensions: str
    media_types: str = ""
    signature: bytes = b""  # a pattern for the first bytes of a binary format
    part: str = ""  # a pattern for the name of a part that marks a ZIP archive as this format
    max_bytes: int = MAX_BYTES

    @property
    def is_binary(self) -> bool:
        return bool(self.signature or self.part)


_CODE = """
    asm astro bash bat c cc cfg cjs clj cmake cmd conf cpp cs css cu cxx dart diff dockerfile el elm erl ex exs f90 fish
    fs go gradle graphql groovy h hbs hpp hs ini j2 java jinja jinja2 jl js jsx kt kts less lisp lua m mjs mk ml mm nim
    nix patch php pl pm properties proto ps1 py pyi r rb rs sass scala scm scss sh sql svelte swift tcl tf tmpl toml ts
    tsx twig vb vue yaml yml zig zsh
"""
_IMAGE = (
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|BM....\0\0\0\0|II\*\0|MM\0\*|\0...ftyp(?:avi[fs]|hei[cx]|m[is]f1)"
)

FORMATS = {
    format.module: format
    for format in (
        Format("markdown", "text", "md markdown mdx txt text rst adoc org tex log", "text/markdown"),
        Format("html", "HTML", "html htm xhtml", "text/html application/xhtml+xml"),
        Format("code", "source code", _CODE, "text/css text/javascript application/javascript"),
        Format("json", "JSON", "json geojson", "application/json", max_bytes=32 * MB),
        Format("xml", "XML", "xml rss atom", "application/xml text/xml", max_bytes=32 * MB),
        Format("pdf", "PDF", "pdf", "application/pdf", signature=rb"\s*%PDF-"),
        Format("csv", "CSV", "csv tsv tab", "text/csv application/csv text/tab-separated-values", max_bytes=16 * MB),
        Format("docx", "Word", "docx docm dotx", part=r"word/document\d*\.xml"),
        Format("xlsx", "Excel", "xlsx xlsm xltx", part=r"xl/workbook\.xml"),
        Format("pptx", "PowerPoint", "pptx pptm", part=r"ppt/presentation\.xml"),
        Format("ods", "OpenDocument", "ods", part=r"content\.xml"),
        Format("epub", "EPUB", "epub", part=r"META-INF/container\.xml"),
        Format("mail", "email", "eml mht mhtml", "message/rfc822 multipart/related application/x-mimearchive"),
        Format("notebook", "notebook", "ipynb", "application/x-ipynb+json"),
        Format("subtitles", "subtitles", "srt vtt ass ssa", "text/vtt application/x-subrip", max_bytes=4 * MB),
        Format("image", "image", "png jpg jpeg webp gif bmp tif tiff avif heic heif", signature=_IMAGE),
    )
}
_BY_EXTENSION = {extension: format for format in FORMATS.values() for extension in format.extensions.split()}
_BY_MEDIA_TYPE = {media_type: format for format in FORMATS.values() for media_type in format.media_types.split()}
_BY_NAME = {
    **dict.fromkeys(("makefile", "dockerfile", "gemfile", "rakefile", "justfile"), FORMATS["code"]),
    **dict.fromkeys(("readme", "license", "licence", "changelog", "news", "todo"), FORMATS["markdown"]),
}


def by_name(file_name: str) -> Format | None:
    name = file_name.lower().removesuffix(".gz")
    return _BY_EXTENSION.get(PurePosixPath(name).suffix[1:]) or _BY_NAME.get(name)


def by_media_type(media_type: str) -> Format | None:
    """A type such as `application/ld+json` is known by its ending."""
    return _BY_MEDIA_TYPE.get(media_type) or _BY_MEDIA_TYPE.get(f"application/{media_type.partition('+')[2]}")
