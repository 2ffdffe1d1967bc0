"""`--wake`, with the real ears and Gemini's mock."""

from dataclasses import replace

import soundfile

from aioverlay.backends.gemini import GeminiBackend
from aioverlay.backends.wake import FOLLOW_UP_SECONDS, WakeGate
from aioverlay.core import events
from aioverlay.core.persona import Persona
from aioverlay.core.sound import Audio
from benchmarks.rig import RATE
from benchmarks.speech import samples, silence, spoken
from tests.support import fakes
from tests.support.command import run
from tests.support.gemini_server import GeminiServer
from tests.support.stage import Stage


async def test_only_calls_and_follow_ups_leave_the_machine():
    async def say(text, after=0):
        """Returns once the gate has taken all of it."""
        quiet = [Audio(silence(seconds).tobytes(), RATE) for seconds in (after, 1.2)]
        await stage.microphone.feed(quiet[0], await spoken(text), quiet[1], fakes.silence(0))
        await fakes.until(stage.microphone._pieces.empty, 120)

    with GeminiServer(playback=0) as server:
        persona = replace(Persona.default(), name="Robin", nicknames=("Computer",))
        stage = Stage(backend=GeminiBackend("k", endpoint=server.url), persona=persona, player=fakes.Player(True))
        stage.talk.capturer = WakeGate(stage.microphone, stage.talk)
        async with stage.talk:
            frames, stage.events[:] = len(server.frames), []
            await say("The computer is in the kitchen.")
            assert not stage.events and not any("realtimeInput" in frame for frame in server.frames[frames:])
            for text in ("Okay computer tell me the time.", "And the date?"):
                await say(text)
                await fakes.until(lambda: stage.seen(events.Reply) and not stage.talk.busy, 120)
                stage.events.clear()
            asked = len(server.questions)
            await say("Where are my keys?", after=FOLLOW_UP_SECONDS + 0.5)
            stage.talk.mute(True)
            await say("Computer, what is this page about?")
            assert events.Activity(events.Doing.HEARING) not in stage.events and len(server.questions) == asked


def test_a_recording_needs_the_name_too(tmp_path):
    for name, text in (("remark", "Where are my keys?"), ("call", "Hey Assistant, where are my keys?")):
        soundfile.write(tmp_path / f"{name}.wav", samples(text), RATE)
    with GeminiServer(playback=0) as server:
        remote = ["--api-key", "k", "--endpoint", server.url]
        result = run("talk", "--wake", *remote, "--mock-audio", "remark.wav", "--mock-audio", "call.wav", cwd=tmp_path)
    assert "remark.wav does not call" in result.err and len(server.questions) == 1
