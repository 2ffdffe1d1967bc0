"""A picture, as a model takes it: upright, of a modest size, and without the place and camera that its file records."""

import warnings
from io import BytesIO

import PIL.Image
from pi_heif import register_heif_opener
from PIL import ImageOps

from aioverlay.core.page import Image, Page
from aioverlay.sources.formats.file import File

MAX_PIXELS = 64_000_000
LONG_SIDE = 2000
KINDS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "HEIF")

register_heif_opener()
warnings.filterwarnings("ignore", module="PIL")  # We have our own limit on size, and drop the metadata anyway.


def read(file: File) -> Page:
    try:
        picture = PIL.Image.open(BytesIO(file.data), formats=KINDS)
    except PIL.Image.DecompressionBombError:
        raise file.past_limit(MAX_PIXELS, "pixels") from None
    picture.draft(None, (LONG_SIDE, LONG_SIDE))  # A JPEG can be decoded at a smaller size.
    if picture.width * picture.height > MAX_PIXELS:
        raise file.past_limit(MAX_PIXELS, "pixels")
    has_frames = picture.format != "MPO" and getattr(picture, "is_animated", False)
    first = " This is the first of its frames." if has_frames else ""
    is_photo = picture.format in ("JPEG", "MPO", "HEIF", "AVIF", "WEBP")
    notice = f"(This is a picture. Only a model with vision can see what it shows.{first})"
    return Page(text=notice, images=(encoded(_on_white(picture), "JPEG" if is_photo else "PNG"),))


def encoded(picture: PIL.Image.Image, kind: str) -> Image:
    stream = BytesIO()
    picture.save(stream, kind, quality=88, compress_level=3)
    return Image(f"image/{kind.lower()}", stream.getvalue())


def _on_white(picture: PIL.Image.Image) -> PIL.Image.Image:
    """A new picture, with no metadata. Models see black where one is transparent, which would hide black letters."""
    ImageOps.exif_transpose(picture, in_place=True)
    if picture.mode.startswith("I;16"):
        picture = picture.convert("I").point(lambda level: level / 256)
    if picture.mode not in ("RGB", "RGBA") or "transparency" in picture.info:
        picture = picture.convert("RGBA")
    picture.thumbnail((LONG_SIDE, LONG_SIDE))
    paper = PIL.Image.new("RGB", picture.size, "white")
    paper.paste(picture, mask=picture if picture.mode == "RGBA" else None)
    return paper
