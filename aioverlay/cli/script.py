"""Takes the turns that the command line and standard input give."""

import asyncio
from contextlib import suppress

from aioverlay.cli import inputs, process
from aioverlay.cli.job import Job
from aioverlay.cli.turns import Turns


async def follow(job: Job, turns: Turns) -> None:
    """Each turn waits for its reply, and the first failure ends them."""
    if job.prompt:
        await turns.ask(job.prompt, piped=job.piped_prompt)
    await turns.play(job.recordings)
    if job.lines:
        from aioverlay.cli.slash import Leave, SlashCommands, is_command

        commands, lines = SlashCommands(turns, process.note), inputs.stdin_lines()
        with suppress(Leave):
            while (line := await asyncio.to_thread(next, lines, None)) is not None:
                if line := line.strip():
                    await (commands.run(line) if is_command(line) else turns.ask(line))
