"""Carries out a plan: gathers the parts, side by side, and runs the conversation to its end."""

import asyncio
import logging
import os
import sys
from collections.abc import Callable
from contextlib import AsyncExitStack
from functools import partial
from typing import NoReturn, TypeVar

from aioverlay.cli import assemble, inputs, process
from aioverlay.cli.display import Display
from aioverlay.cli.driver import Driver
from aioverlay.cli.plan import Need, Plan
from aioverlay.cli.saving import Saving
from aioverlay.core.conversation import Conversation
from aioverlay.core.errors import AioverlayError, InputError
from aioverlay.core.page import Page
from aioverlay.core.transcript import Transcript
from aioverlay.ui import plain

Value = TypeVar("Value")
PATIENCE_SECONDS = 2
log = logging.getLogger("aioverlay.cli")


def carry_out(plan: Plan, display: Display) -> NoReturn:
    try:
        raise SystemExit(process.run(_converse(plan, display)))
    except BrokenPipeError:
        if plan.output == "-":  # whoever read the sound has had enough
            raise SystemExit(0) from None
        raise


async def _converse(plan: Plan, display: Display) -> int:
    options, settings = plan.options, plan.settings
    backend = assemble.backend(settings, display.notify)
    log.debug("%s with %s; settings from %s", backend.name, backend.model, settings.origins)
    saving = Saving(display.notify, enabled=not settings.no_save)
    transcript = saving.resume(options.resume) if options.carry_on or options.resume else Transcript()

    async with AsyncExitStack() as stack:
        stack.callback(saving.close)
        capturer, player = await assemble.sound(plan, stack, display.notify)
        hears, reads = bool(capturer or plan.recordings), bool(options.page or options.follows_browser)
        loads = not plan.interactive  # the REPL comes up first, and can be typed into while its session loads them
        models = asyncio.create_task(
            assemble.prepare(backend, hears=hears, speaks=bool(player), reads=reads, voice=settings.voice, loads=loads)
        )
        stack.callback(models.cancel)
        conversation = Conversation(
            backend,
            persona=plan.persona,
            capturer=capturer,
            player=player,
            transcript=transcript,
            voice=settings.voice,
            schema=plan.schema,
            push_to_talk=settings.push_to_talk and bool(capturer),
        )
        driver = Driver(conversation, plan, display, saving)

        async def find_page() -> None:
            if options.follows_browser:
                following = assemble.browser(settings.browser_url, conversation, display.notify)
                driver.browser = await stack.enter_async_context(following)
                conversation.set_page(following.page, passing=True)
            else:
                conversation.set_page(await _page(plan, transcript, display))

        async def find_prompt() -> None:
            if plan.stdin == "prompt":
                driver.prompt = (await _from_stdin(inputs.read_stdin, display)).strip()
                if not (driver.prompt or plan.interactive):
                    raise InputError('There is no prompt. Pipe one in, or give one: `aioverlay chat "Hello"`.')

        await asyncio.gather(models, find_page(), find_prompt(), asyncio.to_thread(saving.open))
        driver.check_persona(plan.persona)
        _choose_views(plan, display)
        conversation.subscribe(partial(saving.record, backend=backend))
        conversation.subscribe(display)
        if plan.interactive:
            from aioverlay.cli.interactive import Interactive

            return await Interactive(driver).until_left()
        assemble.give_tools(conversation, driver.browser, None)
        async with conversation:
            await driver.follow_plan()
            if plan.microphone is not Need.NO:
                if not options.json:
                    display.notify("Listening. Ctrl-C ends the conversation.")
                await conversation.wait()
    return 0


async def _page(plan: Plan, transcript: Transcript, display: Display) -> Page | None:
    """The page that was named or piped, or else the one that a resumed conversation was left on."""
    if plan.stdin == "page":
        if page := await _from_stdin(inputs.stdin_page, display):
            return page
        if plan.options.page:
            raise InputError("There is no page: standard input is empty.")
    elif plan.options.page:
        return await assemble.page(plan.options.page)
    if not (transcript.turns and (left := transcript.turns[-1].page)):
        return None
    try:
        if not left.url:
            raise InputError("It was piped in.")
        return await assemble.page(left.url)
    except AioverlayError as error:
        display.notify(f"Going on without the page “{left.title}”. {error}")
        return None


async def _from_stdin(read: Callable[[], Value], display: Display) -> Value:
    """A producer is waited for however slow it is, but not in silence."""
    hint = " If none is coming, use --no-stdin." if read is inputs.stdin_page else ""
    reminder = asyncio.get_running_loop().call_later(
        PATIENCE_SECONDS, display.notify, f"Waiting for standard input to end.{hint}"
    )
    try:
        return await asyncio.to_thread(read)
    finally:
        reminder.cancel()


def _choose_views(plan: Plan, display: Display) -> None:
    if plan.options.json or (plan.interactive and sys.stdout.isatty()):
        return
    if plan.schema is not None:
        display.stdout = plain.WholeJson(process.out)
    elif plan.output == "-":
        display.stdout = None if plan.interactive else plain.BothSides(lambda line: process.note(line.rstrip("\n")))
    elif sys.stdout.isatty() and os.environ.get("TERM") != "dumb":
        from aioverlay.ui.live import LiveReplies

        display.screen = LiveReplies(process.out, display.screen, both_sides=plan.both_sides)
    else:
        display.stdout = plain.BothSides(process.out) if plan.both_sides else plain.Replies(process.out)
