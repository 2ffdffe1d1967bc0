"""What the virtual sound card cannot do: lose one device and keep the other, or come back at another rate."""

import asyncio
from contextlib import aclosing, asynccontextmanager, suppress
from types import SimpleNamespace

import pytest

from aioverlay.audio import line, portaudio
from aioverlay.audio.choice import Choice
from aioverlay.audio.devices import SILENT_HINT, Microphone, Speaker, list_devices
from aioverlay.core.errors import InputError
from aioverlay.core.events import State
from aioverlay.core.sound import SPEECH_RATE, Audio
from tests.support import fakes
from tests.support.stage import Stage


class Stream:
    latency, active = 0, True

    def __init__(self, name, samplerate, blocksize, callback, **_):
        self.name, self.rate, self._block, self._callback = name, samplerate, blocksize, callback

    def start(self):
        pass

    def close(self):
        self.active = False

    def run(self, seconds, sample=b"\0\0"):
        for _ in range(round(seconds * self.rate / self._block)):
            self._callback(bytearray(sample * self._block), self._block)


def device(name, kind="input", api=0, rate=48_000):
    channels = {"max_input_channels": 0, "max_output_channels": 0, f"max_{kind}_channels": 2}
    return {"name": name, "hostapi": api, "default_samplerate": rate, **channels}


@pytest.fixture
def card(monkeypatch):
    """`devices` are plugged in, and the first two are the defaults. `streams` has the last one opened of each kind."""

    def opener(kind):
        def open_stream(device, **options):
            card.streams[kind] = Stream(card.devices[device]["name"], **options)
            return card.streams[kind]

        return open_stream

    card = SimpleNamespace(devices=[device("Built-in"), device("Speakers", "output")], streams={})
    card.query_devices, card.default = lambda: card.devices, SimpleNamespace(device=(0, 1))
    card.query_hostapis = lambda index: {"name": ["MME", "Windows DirectSound", "Windows WASAPI"][index]}
    card.RawInputStream, card.RawOutputStream, card.PortAudioError = opener("input"), opener("output"), OSError
    card._terminate = card._initialize = lambda: None
    for module in (line, portaudio):
        monkeypatch.setattr(module, "load", lambda: card)
    monkeypatch.setattr(line, "RETRY_SECONDS", 0.01)
    monkeypatch.setattr(line, "WATCH_DEFAULTS", False)
    return card


@asynccontextmanager
async def listening(card, microphone):
    """Gives the pieces that are heard."""

    async def listen():
        async with aclosing(microphone.capture()) as pieces:
            async for piece in pieces:
                heard.append(piece)

    heard = []
    card.streams.pop("input", None)
    task = asyncio.create_task(listen())
    await fakes.until(lambda: "input" in card.streams or task.done())
    try:
        yield heard
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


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
        card.devices[0], card.streams["input"].active = device("Built-in", rate=8000), False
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


@pytest.mark.parametrize(
    ("wanted", "index"), [("yeti", 2), ("built-in", 0), ("yeti wasapi", 6), ("Microphone (Yeti Stereo Microphone)", 4)]
)
def test_a_name_that_windows_lists_under_each_host_api_means_one_device(card, wanted, index):
    yeti = "Microphone (Yeti Stereo Microphone)"  # MME cuts names at 31 characters.
    card.devices += [device(yeti[:31]), *(device(name, api=api) for api in (1, 2) for name in ("Built-in", yeti))]
    assert Choice("input", wanted).among(list_devices()).index == index


@pytest.mark.parametrize(("wanted", "message"), [("usb", "More than one"), ("1", "No micro"), ("9", "No micro")])
def test_a_name_or_index_that_means_no_one_microphone_is_refused(card, wanted, message):
    card.devices += [device("USB headset"), device("USB camera")]
    with pytest.raises(InputError, match=message):
        Choice("input", wanted).among(list_devices())


async def test_an_index_keeps_meaning_the_device_that_had_it(card):
    card.devices += [headset := device("Headset"), device("Camera")]
    microphone = Microphone("2", notify=(notes := []).append)
    async with listening(card, microphone):
        card.devices.remove(headset)
        card.streams["input"].active = False
        await fakes.until(lambda: notes)
        assert "has gone" in notes[0] and card.streams["input"].name == "Headset"
        card.devices.append(headset)
        await fakes.until(lambda: notes[-1] == "The microphone is back.")
    async with listening(card, microphone):
        assert card.streams["input"].name == "Headset"


async def test_a_new_default_device_is_followed_once_the_reply_is_over(card, tmp_path, monkeypatch):
    (tmp_path / "sounddevice.py").write_text(
        "_terminate = _initialize = lambda: None\nPortAudioError = OSError\n"
        "query_devices = lambda kind: {'name': 'Earphones'}"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))  # What a fresh PortAudio sees, in the watching process.
    monkeypatch.setattr(line, "WATCH_DEFAULTS", True)
    async with Speaker(notify=(notes := []).append) as speaker:
        speaker.play(Audio(bytes(2 * 48_000), 48_000))
        card.devices.append(device("Earphones", "output"))
        card.default.device = (0, 2)
        monkeypatch.setattr(line, "STALLED_SECONDS", 600)
        while "output" not in line._defaults.names:
            await asyncio.sleep(0.05)
        await asyncio.sleep(5 * line.RETRY_SECONDS)
        assert card.streams["output"].name == "Speakers"
        card.streams["output"].run(1)
        await fakes.until(lambda: notes)
        assert notes == ["The speaker is now Earphones."] and card.streams["output"].name == "Earphones"


@pytest.mark.parametrize(("first", "hints"), [(b"\0\0", [SILENT_HINT]), (b"\x20\0", [])], ids=["muted", "quiet room"])
async def test_a_microphone_that_has_only_ever_been_silent_gets_one_hint(card, first, hints):
    async with listening(card, Microphone(notify=(notes := []).append)) as heard:
        for count, sample in enumerate([first, b"\0\0", b"\0\0", b"\0\0", b"\0\0"]):
            card.streams["input"].run(5, sample)
            await fakes.until(lambda count=count: len(heard) > count)
    assert notes == hints
