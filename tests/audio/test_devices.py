"""What the virtual sound card cannot do: lose one device and keep the other, or come back at another rate."""

import asyncio
from contextlib import aclosing
from types import SimpleNamespace

import pytest

from aioverlay.audio import line
from aioverlay.audio.devices import Microphone, Speaker
from aioverlay.core.events import State
from aioverlay.core.sound import SPEECH_RATE, Audio
from tests.support import fakes
from tests.support.stage import Stage


class Stream:
    latency, active = 0, True

    def __init__(self, rate, block, *options):
        self.rate, self._block, self._callback = rate, block, options[-1]

    def start(self):
        pass

    def close(self):
        self.active = False

    def run(self, seconds):
        for _ in range(round(seconds * self.rate / self._block)):
            self._callback(bytearray(2 * self._block), self._block)


@pytest.fixture
def card(monkeypatch):
    """`rates` holds the devices that are plugged in, and `streams` the last stream opened on each."""

    def query_devices(_, kind):
        if kind not in card.rates:
            raise ValueError
        return {"default_samplerate": card.rates[kind]}

    def opener(kind):
        return lambda *options: card.streams.update({kind: Stream(*options)}) or card.streams[kind]

    card = SimpleNamespace(rates={"input": 48_000, "output": 48_000}, streams={}, query_devices=query_devices)
    card.RawInputStream, card.RawOutputStream, card.PortAudioError = opener("input"), opener("output"), OSError
    card._terminate = card._initialize = lambda: None
    monkeypatch.setattr(line, "load", lambda: card)
    monkeypatch.setattr(line, "RETRY_SECONDS", 0.01)
    return card


async def test_listening_begins_only_once_sound_arrives(card):
    stage = Stage(capturer=Microphone())
    starting = asyncio.create_task(stage.talk.__aenter__())
    await fakes.until(lambda: card.streams and stage.talk.ready)
    await fakes.settle()
    assert stage.talk.state is State.STOPPED
    card.streams["input"].run(0.1)
    await starting
    assert stage.talk.state is State.LISTENING
    await stage.talk.stop()


async def test_a_headset_that_changes_its_rate_is_reopened_at_the_new_one(card):
    async with aclosing(Microphone().capture()) as pieces:
        piece = asyncio.ensure_future(anext(pieces))
        await fakes.until(lambda: card.streams)
        card.rates["input"], card.streams["input"].active = 8000, False
        await fakes.until(lambda: card.streams["input"].rate == 8000)
        card.streams["input"].run(2)
        assert ((await piece).rate, (await piece).seconds) == (SPEECH_RATE, pytest.approx(2, abs=0.2))


async def test_the_search_for_a_lost_microphone_does_not_chop_a_reply(card):
    notes = []
    async with Speaker() as speaker, aclosing(Microphone(speaker=speaker, notify=notes.append).capture()) as pieces:
        piece = asyncio.ensure_future(anext(pieces))
        await fakes.until(lambda: len(card.streams) == 2)
        speaker.play(Audio(bytes(2 * 48_000), 48_000))
        playing, card.streams["input"].active = card.streams["output"], False
        await piece
        assert "microphone has gone" in notes[0] and playing.active
        playing.run(1)
        await fakes.until(lambda: notes[-1] == "The microphone is back.")
