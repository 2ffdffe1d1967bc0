"""Carries out a job: has its parts assembled, chooses the views, and runs the conversation to its end."""

import asyncio
import os
import sys
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import NoReturn

from aioverlay.app.assemble import assemble
from aioverlay.app.plan import Need
from aioverlay.cli import inputs, process, script
from aioverlay.cli.display import Display
from aioverlay.cli.job import Job
from aioverlay.cli.turns import Turns
from aioverlay.core.errors import InputError
from aioverlay.ui import plain


def carry_out(job: Job, display: Display) -> NoReturn:
    try:
        raise SystemExit(process.run(_converse(job, display)))
    except BrokenPipeError:
        if job.sound_on_stdout:  # Whoever read the sound has had enough.
            raise SystemExit(0) from None
        raise


async def _converse(job: Job, display: Display) -> int:
    plan = replace(job.plan, interactive=job.interactive)
    async with AsyncExitStack() as stack:
        assembling = asyncio.create_task(stack.enter_async_context(assemble(plan, display.notify, process.confirm)))
        try:
            assistant, job = await asyncio.gather(assembling, _with_prompt(job, display))
        finally:
            assembling.cancel()
            await asyncio.wait([assembling])
        _choose_views(job, display)
        assistant.conversation.subscribe(display)
        turns = Turns(assistant, job)
        if job.interactive:
            from aioverlay.cli.interactive import Interactive

            return await Interactive(job, turns, display).until_left()
        await assistant.give_tools(None)
        async with assistant.conversation:
            await script.follow(job, turns)
            if plan.microphone is not Need.NO:
                if not job.json:
                    display.notify("Listening. Ctrl-C ends the conversation.")
                await assistant.conversation.wait()
    return 0


async def _with_prompt(job: Job, display: Display) -> Job:
    if not job.piped_prompt:
        return job
    prompt = (await inputs.patiently(inputs.read_stdin, display.notify)).strip()
    if not (prompt or job.interactive):
        raise InputError('There is no prompt. Pipe one in, or give one: `aioverlay chat "Hello"`.')
    return replace(job, prompt=prompt)


def _choose_views(job: Job, display: Display) -> None:
    if job.json or (job.interactive and sys.stdout.isatty()):
        return
    if job.plan.schema is not None:
        display.stdout = plain.WholeJson(process.out)
    elif job.sound_on_stdout:
        display.stdout = None if job.interactive else plain.BothSides(lambda line: process.note(line.rstrip("\n")))
    elif sys.stdout.isatty() and os.environ.get("TERM") != "dumb":
        from aioverlay.ui.live import LiveReplies

        display.screen = LiveReplies(process.out, display.screen, both_sides=job.both_sides)
    else:
        display.stdout = plain.BothSides(process.out) if job.both_sides else plain.Replies(process.out)
