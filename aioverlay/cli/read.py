"""`aioverlay read`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from aioverlay.cli import process
from aioverlay.cli.options import BrowserUrl, LanguageOption, OutputDevice, ProfileOption, RateOption, flag, text
from aioverlay.core.errors import InputError

if TYPE_CHECKING:
    from aioverlay.app.settings import Settings
    from aioverlay.core.interfaces import AudioPlayer
    from aioverlay.core.page import Page
    from aioverlay.sources.browser.tab import Tab

Show = Callable[[str, float], None]


def command(
    source: Annotated[
        str | None, typer.Argument(metavar="SOURCE", help="An address, file or folder. Default: standard input.")
    ] = None,
    output: Annotated[
        str | None, text("-o", "--output", metavar="FILE|-", help="Write a .wav, .flac, .ogg or .mp3 file.")
    ] = None,
    heading: Annotated[str | None, text("--from", metavar="HEADING", help="Start at this heading.")] = None,
    browser: Annotated[bool, flag("--browser", help="Read the active tab of a running Chrome.")] = False,
    browser_url: BrowserUrl = None,
    rate: RateOption = None,
    language: LanguageOption = None,
    voice: Annotated[str | None, text("--voice", metavar="NAME", help="A Piper voice.")] = None,
    output_device: OutputDevice = None,
    profile: ProfileOption = None,
    verbose: Annotated[bool, flag("-v", "--verbose", help="Log to stderr.")] = False,
) -> None:
    """Read a document aloud, word for word.

    \b
    Examples:
      aioverlay read examples/flatbread.md --from Method -o method.mp3
      aioverlay read --browser --rate 1.3
    """
    from aioverlay.app.backends import DEFAULT
    from aioverlay.app.settings import load_settings

    process.start_log(verbose)
    from_tab = browser or bool(browser_url)
    _check(source, output, from_tab)
    flags = {"rate": rate, "language": language, "voice": voice, "output_device": output_device, "profile": profile}
    settings = load_settings(flags | {"browser_url": browser_url, "backend": DEFAULT})
    try:
        raise SystemExit(process.run(_read(None if from_tab else source or "-", output, heading, settings)))
    except BrokenPipeError:  # Whoever read the sound has had enough.
        raise SystemExit(0) from None


def _check(source: str | None, output: str | None, from_tab: bool) -> None:
    if source and from_tab:
        raise InputError("Give either a SOURCE or --browser, not both.")
    if not (source or from_tab) and sys.stdin.isatty():
        raise InputError("There is nothing to read. Name an address or a file, pipe text in, or use --browser.")
    if output == "-" and sys.stdout.isatty():
        raise InputError("`-o -` writes sound to standard output. Pipe it somewhere.")


async def _read(source: str | None, output: str | None, heading: str | None, settings: "Settings") -> int:
    import asyncio

    from aioverlay.app import reading
    from aioverlay.models.voices import Voices

    voices = Voices(settings.speech(), settings.voice, process.note)
    async with AsyncExitStack() as stack:
        warming = asyncio.create_task(reading.warm_up(voices))
        stack.callback(warming.cancel)
        await asyncio.sleep(0)
        pages, tab = await _documents(source, settings, stack)
        place = reading.start_of(pages, heading, voices)
        player = await _player(output, settings, stack)
        if output or settings.voice:  # Text is no stand-in for a file, or for a voice that was asked for.
            await voices.load(place.script.language)
        show = stack.enter_context(_progress() if output else _sentences())
        await reading.read(place, voices, player, show, None if output else tab)
    return 0


async def _documents(
    source: str | None, settings: "Settings", stack: AsyncExitStack
) -> tuple[list["Page"], "Tab | None"]:
    if source == "-":
        from aioverlay.cli import inputs

        return list(filter(None, [await inputs.patiently(inputs.stdin_page, process.note)])), None
    if source:
        from aioverlay.sources.load import load_pages

        return await load_pages(source, process.note), None
    from aioverlay.sources.browser import Browser

    browser = await stack.enter_async_context(Browser(settings.browser_url, lambda _: None, process.note))
    browser.catch_up()
    return list(filter(None, [browser.page])), browser.tab


async def _player(output: str | None, settings: "Settings", stack: AsyncExitStack) -> "AudioPlayer":
    if output == "-":
        from aioverlay.audio.reply_file import ReplyFile

        return stack.enter_context(ReplyFile(sys.stdout.buffer))
    if output:
        from aioverlay.audio.sound_file import SoundFile
        from aioverlay.core.text import user_path

        return stack.enter_context(SoundFile(user_path(output)))
    from aioverlay.audio import devices, portaudio

    portaudio.hush_threads()
    try:
        return await stack.enter_async_context(devices.Speaker(settings.output_device, notify=process.note, waits=True))
    except devices.NoDeviceError as error:
        raise devices.NoDeviceError(f"{error} Or write a file, with -o.") from None


@contextmanager
def _sentences() -> Iterator[Show]:
    """Prints each sentence as it is read."""
    from aioverlay.core.text import printable

    begun = False

    def show(sentence: str, _: float) -> None:
        nonlocal begun
        process.out(printable(sentence if begun else sentence.lstrip()))
        begun = True

    try:
        yield show
    finally:
        process.out("\n" * begun)


@contextmanager
def _progress() -> Iterator[Show]:
    """A bar on a terminal. A script's stderr stays quiet."""
    from tqdm import tqdm

    with tqdm(total=100, disable=None, leave=False, bar_format="Reading {percentage:3.0f}% |{bar}| {remaining}") as bar:
        yield lambda _, share: bar.update(100 * share - bar.n)
