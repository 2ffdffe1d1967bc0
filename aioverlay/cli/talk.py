"""`aioverlay talk`."""

import sys
from typing import Annotated

from aioverlay.cli.options import InputDevice, Interactive, Options, OutputDevice, flag, text, with_options
from aioverlay.core.errors import InputError


@with_options
def command(
    options: Options,
    mock_audio: Annotated[
        list[str] | None,
        text("--mock-audio", metavar="FILE|-", help="Speak a recording in place of the microphone. Repeatable."),
    ] = None,
    output: Annotated[
        str | None, text("-o", "--output", metavar="REPLY.wav|-", help="Write the spoken replies to a WAV file.")
    ] = None,
    interactive: Interactive = False,
    push_to_talk: Annotated[bool, flag("--push-to-talk", help="Space starts and ends each spoken turn.")] = False,
    wake: Annotated[bool, flag("--wake", help="Answer only when called by the persona's name.")] = False,
    input_device: InputDevice = None,
    output_device: OutputDevice = None,
) -> None:
    """Ask aloud, and hear the answer.

    \b
    Examples:
      aioverlay talk --browser
      aioverlay talk --mock-audio examples/question.wav -p examples/lighthouse.md -o reply.wav
    """
    from aioverlay.cli.display import Display

    with Display(options) as display:
        from dataclasses import replace

        from aioverlay.app.plan import Need
        from aioverlay.app.settings import chrome_features
        from aioverlay.cli import converse, inputs, job
        from aioverlay.core.text import user_path

        chrome_path = chrome_features(options.enable_features or "").get("mock_audio_path")
        sources = mock_audio or ([chrome_path] if chrome_path else [])
        job.claim_stdin(options, recording="-" in sources)
        job.require_terminal(interactive)
        if wake and push_to_talk:
            raise InputError("Give either --wake or --push-to-talk, not both.")
        _check_output(output, sources, options)
        plan = job.settle(
            options,
            display,
            push_to_talk=push_to_talk,
            wake=wake,
            input_device=input_device,
            output_device=output_device,
        )
        on_terminal = sys.stdout.isatty() or (plan.settings.push_to_talk and job.has_terminal())
        interactive = interactive or (on_terminal and not sources and not options.json)
        if plan.settings.push_to_talk and not (interactive or sources):
            raise InputError("--push-to-talk needs the REPL's keyboard. Run it on a terminal, with -i beside --json.")

        recordings = {source: inputs.recording(source) for source in dict.fromkeys(sources)}
        plan = replace(
            plan,
            microphone=(Need.IF_PRESENT if interactive else Need.NO) if sources else Need.YES,
            speaker=Need.IF_PRESENT if sources or output else Need.YES,
            has_recordings=bool(sources),
            output=sys.stdout.buffer if output == "-" else user_path(output) if output else None,
        )
        to_do = job.Job(
            plan=plan,
            interactive=interactive,
            json=options.json,
            recordings=[recordings[source] for source in sources],
            both_sides=True,
            sound_on_stdout=output == "-",
        )
        converse.carry_out(to_do, display)


def _check_output(output: str | None, sources: list[str], options: Options) -> None:
    from aioverlay.core.text import user_path

    if output == "-" and (options.json or sys.stdout.isatty()):
        raise InputError("`-o -` writes sound to standard output. Pipe it somewhere, and leave out --json.")
    if output and output != "-":
        target = user_path(output).resolve()
        if any(user_path(name).resolve() == target for name in (*sources, *options.pages)):
            raise InputError(f"-o would overwrite {output}, which is also an input. Choose another name.")
