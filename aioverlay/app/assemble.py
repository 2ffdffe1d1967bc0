"""Turns a plan into an Assistant. Each concrete class is imported only if the plan needs it."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING

from aioverlay.app.assistant import Assistant, make_backend, microphone_question
from aioverlay.app.documents import Notify, open_documents, reopen_documents
from aioverlay.app.mcp import servers_for
from aioverlay.app.plan import Need, Plan
from aioverlay.app.saving import Saving
from aioverlay.core.conversation import Conversation
from aioverlay.core.errors import InputError
from aioverlay.core.interfaces import AudioCapturer, AudioPlayer

if TYPE_CHECKING:
    from aioverlay.backends.wake import WakeGate
    from aioverlay.sources.browser import Browser

Confirm = Callable[[str], bool]
log = logging.getLogger("aioverlay.app")


@asynccontextmanager
async def assemble(plan: Plan, notify: Notify, confirm: Confirm) -> AsyncIterator[Assistant]:
    """Readies the models, the documents and the history side by side. The caller starts the conversation.

    `confirm` puts a question to the user before anything runs, and may block.
    """
    settings, resumed = plan.settings, plan.resumed
    backend, servers = make_backend(settings, notify), servers_for(settings, notify)
    log.debug("%s with %s; settings from %s", backend.name, backend.model, settings.origins)
    saving = Saving(notify, resumed.place if resumed else None, enabled=not settings.no_save)

    async with AsyncExitStack() as stack:
        stack.callback(saving.close)
        capturer, player = await _sound(plan, stack, notify, confirm)
        models = asyncio.create_task(
            backend.prepare(
                hears=bool(capturer) or plan.has_recordings,
                speaks=bool(player),
                voice=settings.voice,
                loads=not plan.interactive,
            )
        )
        stack.callback(models.cancel)
        conversation = Conversation(
            backend,
            persona=plan.persona,
            capturer=capturer,
            player=player,
            transcript=resumed.transcript if resumed else None,
            voice=settings.voice,
            schema=plan.schema,
            interactive=plan.interactive,
            push_to_talk=settings.push_to_talk and bool(capturer),
            speech=settings.speech(),
        )
        wake = _wake(plan, conversation, notify)
        documents = _documents(plan, conversation, stack, notify)
        _, browser, _ = await asyncio.gather(models, documents, asyncio.to_thread(saving.open))
        assistant = Assistant(conversation, settings, saving, notify, browser, stack, servers)
        assistant.wake = wake
        assistant.check_persona(plan.persona)
        yield assistant


def make_browser(url: str | None, conversation: Conversation, notify: Notify) -> "Browser":
    from aioverlay.sources.browser import Browser

    return Browser(url, lambda page: conversation.set_page(page, passing=True), notify)


def _wake(plan: Plan, conversation: Conversation, notify: Notify) -> "WakeGate | None":
    """Put the gate before the microphone. A turn that a key opens needs no name."""
    if not plan.settings.wake or conversation.push_to_talk or not (conversation.capturer or plan.has_recordings):
        return None
    if not plan.persona.names:
        raise InputError("--wake needs a persona with a name. Give it one in the bundle's persona.json.")
    from aioverlay.backends.wake import WakeGate

    gate = WakeGate(conversation.capturer, conversation)
    if conversation.capturer:
        conversation.capturer = gate
        notify(f"Say “{plan.persona.names[0]}” to ask something.")
    return gate


async def _documents(plan: Plan, conversation: Conversation, stack: AsyncExitStack, notify: Notify) -> "Browser | None":
    """Give the conversation its documents. Returns the browser, if its tab is the page."""
    if plan.follows_browser:
        browser = await stack.enter_async_context(make_browser(plan.settings.browser_url, conversation, notify))
        conversation.set_page(browser.page, passing=True)
        return browser
    named = await open_documents(plan.origins, notify)
    conversation.set_documents(named or await reopen_documents(conversation.transcript, notify))
    return None


async def _sound(
    plan: Plan, stack: AsyncExitStack, notify: Notify, confirm: Confirm
) -> tuple[AudioCapturer | None, AudioPlayer | None]:
    """The microphone and the player, open until `stack` closes. A device that the user names must exist."""
    if plan.speaker is Need.NO:
        return None, None
    from aioverlay.audio import devices, portaudio
    from aioverlay.audio.reply_file import ReplyFile
    from aioverlay.audio.silent import NoSpeaker

    if not plan.verbose:
        portaudio.hush_threads()
    settings, speaker, microphone = plan.settings, None, None
    listens = await _may_listen(plan, confirm)
    try:
        speaker = await stack.enter_async_context(devices.Speaker(settings.output_device, notify=notify))
    except devices.NoDeviceError:
        if plan.speaker is Need.YES or settings.output_device:
            raise
    if listens:
        microphone = devices.Microphone(settings.input_device, speaker=speaker, notify=notify)
    if plan.output:
        return microphone, stack.enter_context(ReplyFile(plan.output, speaker))
    return microphone, speaker or NoSpeaker()


async def _may_listen(plan: Plan, confirm: Confirm) -> bool:
    needed = plan.microphone is Need.YES
    if not (needed or (plan.microphone is Need.IF_PRESENT and (plan.settings.input_device or _has_microphone()))):
        return False
    question = microphone_question(plan.settings)
    if not question or await asyncio.to_thread(confirm, question):
        return True
    if needed:
        raise InputError(
            "A downloaded bundle gets the microphone only with a yes, typed on a terminal. "
            "If you trust it, save it to a folder. Or keep its persona alone, with --backend local."
        )
    return False


def _has_microphone() -> bool:
    from aioverlay.audio import devices

    try:
        return any(device.default_input for device in devices.list_devices())
    except devices.NoDeviceError:
        return False
