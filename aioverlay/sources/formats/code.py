"""Source code, as one fenced block, so that its comments are not taken for headings."""

from aioverlay.core.page import Page
from aioverlay.sources.formats.file import File
from aioverlay.sources.formats.markdown import code_block


def read(file: File) -> Page:
    code = file.text().strip("\n").rstrip()
    return Page(text=code_block(code, file.extension if file.extension.isalnum() else "") if code else "")
