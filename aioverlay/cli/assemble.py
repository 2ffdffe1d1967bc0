"""The one place that picks concrete classes. Each is imported only if it is chosen."""

import sys
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING

from aioverlay.app.settings import Settings
from aioverlay.cli.inputs import STDIN
from aioverlay.cli.plan import Need, Plan, Recording
from aioverlay.core.errors import InputError
from aioverlay.core.page import Page
from aioverlay.core.text import user_path

if TYPE_CHECKING:
    from aioverlay.core.conversation import Conversation
    from aioverlay.core.interfaces import AudioCapturer, AudioPlayer, Backend
    from aioverlay.sources.browser import Browser

Notify = Callable[[str], None]
Confirm = Callable[[str], Awaitable[bool]]


def backend(settings: Settings, notify: Notify) -> "Backend":
    model, endpoint, key = settings.model, settings.endpoint, settings.api_key
    temperature, top_k = settings.temperature, settings.top_k
    if settings.backend == "gemini":
        if settings.endpoint_is_foreign:
            notify(f"The bundle's server is {endpoint}. No key of yours is sent there, unless you give --endpoint.")
        from aioverlay.backends.gemini import GeminiBackend

        return GeminiBackend(key, model=model, endpoint=endpoint, temperature=temperature, top_k=top_k)
    if settings.backend == "openai" and not endpoint:
        raise InputError("--backend openai needs the server's address, as in --endpoint http://localhost:11434/v1.")
    from aioverlay.backends.cascade import LocalBackend

    return LocalBackend(model, endpoint=endpoint, api_key=key, temperature=temperature, top_k=top_k)


async def prepare(
    chosen: "Backend",
    *,
    hears: bool = False,
    speaks: bool = False,
    reads: bool = False,
    voice: str | None = None,
    loads: bool = True,
) -> None:
    """Have a backend fetch, load or try out what will be needed."""
    if get_ready := getattr(chosen, "prepare", None):
        await get_ready(hears=hears, speaks=speaks, reads=reads, voice=voice, loads=loads)


def recording(source: str) -> Recording:
    from aioverlay.audio.recordings import read_recording

    if source == "-":
        return Recording(STDIN, read_recording(sys.stdin.buffer))
    return Recording(source, read_recording(user_path(source)))


async def sound(plan: Plan, stack: AsyncExitStack, notify: Notify) -> "tuple[AudioCapturer | None, AudioPlayer | None]":
    """The microphone and the player that a plan needs, open until `stack` closes. A device that is named is needed."""
    if plan.speaker is Need.NO:
        return None, None
    from aioverlay.audio import devices, portaudio
    from aioverlay.audio.reply_file import ReplyFile
    from aioverlay.audio.silent import NoSpeaker

    if not plan.options.verbose:
        portaudio.hush_threads()
    settings, speaker, microphone = plan.settings, None, None
    try:
        speaker = await stack.enter_async_context(devices.Speaker(settings.output_device, notify=notify))
    except devices.NoDeviceError:
        if plan.speaker is Need.YES or settings.output_device:
            raise
    if plan.microphone is Need.YES or (plan.microphone is Need.IF_PRESENT and (settings.input_device or _can_hear())):
        microphone = devices.Microphone(settings.input_device, speaker=speaker, notify=notify)
    if plan.output:
        target = sys.stdout.buffer if plan.output == "-" else user_path(plan.output)
        return microphone, stack.enter_context(ReplyFile(target, speaker))
    return microphone, speaker or NoSpeaker()


def _can_hear() -> bool:
    from aioverlay.audio import devices

    try:
        return any(device.default_input for device in devices.list_devices())
    except devices.NoDeviceError:
        return False


async def page(source: str) -> Page:
    from aioverlay.sources.load import load_page

    return await load_page(source)


def browser(url: str | None, conversation: "Conversation", notify: Notify) -> "Browser":
    from aioverlay.sources.browser import Browser

    return Browser(url, lambda page: conversation.set_page(page, passing=True), notify)


def give_tools(conversation: "Conversation", following: "Browser | None", confirm: Confirm | None) -> None:
    from aioverlay.core.tools import Answer, Question
    from aioverlay.tools.registry import Registry

    async def ask(question: Question) -> Answer:
        return Answer.ONCE if confirm and await confirm(question.text) else Answer.NO

    Registry(conversation, browser=following, ask=ask if confirm else None)
