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
        from aioverlay.app.settings import chrome_features
        from aioverlay.cli import assemble, converse, plan

        chrome_path = chrome_features(options.enable_features or "").get("mock_audio_path")
        sources = mock_audio or ([chrome_path] if chrome_path else [])
        plan.claim_stdin(page=options.page, persona=options.persona, recording="-" if "-" in sources else None)
        plan.require_terminal(interactive)
        _check_output(output, sources, options)
        settings, persona = plan.settle(
            options, push_to_talk=push_to_talk, input_device=input_device, output_device=output_device
        )
        on_terminal = sys.stdout.isatty() or (settings.push_to_talk and plan.has_terminal())
        interactive = interactive or (on_terminal and not sources and not options.json)
        if settings.push_to_talk and not (interactive or sources):
            raise InputError("--push-to-talk needs the REPL's keyboard. Run it on a terminal, with -i beside --json.")

        needed, optional = plan.Need.YES, plan.Need.IF_PRESENT
        microphone = plan.Need.NO if sources and not interactive else optional if sources else needed
        recordings = {source: assemble.recording(source) for source in dict.fromkeys(sources)}
        todo = plan.Plan(
            options,
            settings,
            persona,
            interactive,
            stdin="page" if options.page == "-" else None,
            recordings=[recordings[source] for source in sources],
            microphone=microphone,
            speaker=optional if sources or output else needed,
            output=output,
            both_sides=True,
        )
        converse.carry_out(todo, display)


def _check_output(output: str | None, sources: list[str], options: Options) -> None:
    from aioverlay.core.text import user_path

    if output == "-" and (options.json or sys.stdout.isatty()):
        raise InputError("`-o -` writes sound to standard output. Pipe it somewhere, and leave out --json.")
    if output and output != "-":
        target = user_path(output).resolve()
        if any(name and user_path(name).resolve() == target for name in (*sources, options.page)):
            raise InputError(f"-o would overwrite {output}, which is also an input. Choose another name.")
