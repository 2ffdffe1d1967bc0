"""`aioverlay read`, with the real voice."""

import asyncio
import io
import subprocess

import pytest
import soundfile

from aioverlay.audio.recordings import read_recording
from aioverlay.backends.cascade.utterance import Utterance
from aioverlay.core.text import words
from aioverlay.engines.stt import Whisper
from aioverlay.engines.vad import VoiceDetector
from aioverlay.models import catalog, loading
from benchmarks.meter import audible
from benchmarks.rig import Rig
from tests.support.chromium import Chromium
from tests.support.command import EXAMPLES, run, start, until
from tests.support.system import require
from tests.support.web import WebServer, html

TEXT = "# Summer\n\nIt was warm.\n\n# Winter\n\nThe night was −12 °C.\n"


async def heard_in(path):
    return await Utterance(
        await loading.load(catalog.WHISPER, Whisper), None, VoiceDetector()(read_recording(path))
    ).words()


def test_a_file_has_the_words_from_the_heading_on(tmp_path):
    result = run("read", "--from", "winter", "-o", tmp_path / "out.flac", input=TEXT)
    heard = asyncio.run(heard_in(tmp_path / "out.flac"))
    assert ("minus" in heard or "-12" in heard) and "night" in words(heard) and "warm" not in words(heard)
    assert (result.out, result.err, [path.name for path in tmp_path.iterdir()]) == ("", "", ["out.flac"])


@pytest.mark.parametrize("kind", ["WAV", "OGG", "MP3"])
def test_the_name_gives_the_format(tmp_path, kind):
    run("read", "-o", path := tmp_path / f"out.{kind.lower()}", input="Good morning.")
    assert soundfile.info(path).format == kind and soundfile.info(path).duration > 0.5


def test_the_rate_is_a_flag_and_a_setting():
    slow = run("read", "-o", "-", input=TEXT, env={"AIOVERLAY_RATE": "0.7"}).stdout
    fast = run("read", "-o", "-", "--rate", "2", input=TEXT, env={"AIOVERLAY_RATE": "0.7"}).stdout
    assert len(read_recording(io.BytesIO(slow)).pcm) > 1.6 * len(read_recording(io.BytesIO(fast)).pcm)


@pytest.mark.parametrize(
    ("args", "text", "message"),
    [
        (["--from", "Spring", "-o", "out.wav"], TEXT, "There are: Summer; Winter"),
        (["-o", "out.m4a"], TEXT, ".wav, .flac, .ogg, .mp3"),
        (["-o", "out.wav"], "", "no text"),
        (["-o", "out.wav"], "灯塔很高。", "nothing that the voice can say"),
        (["--rate", "9"], TEXT, "from 0.5 to 3"),
        (["--language", "xx"], TEXT, "or auto"),
        ([EXAMPLES / "flatbread.md", "--browser"], "", "not both"),
    ],
)
def test_a_refusal_names_its_cause_and_leaves_a_file_as_it_was(tmp_path, args, text, message):
    (tmp_path / "out.wav").write_text("earlier")
    assert message in run("read", *args, input=text, status=2, cwd=tmp_path).err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def require_sound():
    for program in ("pulseaudio", "pacat", "/usr/share/doc/libportaudio2", "/usr/share/doc/libasound2-plugins"):
        require(program)


def test_on_a_speaker_the_text_is_printed_as_it_is_read():
    require_sound()
    with Rig() as rig:
        assert run("read", input=TEXT, env=rig.env).out == TEXT
        assert len(audible(rig.tape()[1]))


def test_a_reading_waits_for_a_speaker_that_has_gone():
    require_sound()
    page = EXAMPLES / "lighthouse.md"
    with Rig() as rig, start("read", page, env=rig.env, stderr=subprocess.STDOUT, text=True) as process:
        try:
            process.stdout.readline()
            rig.unplug()
            assert any("has gone" in line for line in process.stdout)
            rig.plug_in()
            assert process.stdout.readline() == "The speaker is back.\n"
            assert process.stdout.readline()
        finally:
            process.kill()


def test_the_browser_s_tab_is_read(tmp_path):
    with WebServer({"/": html("Tab", "<p>Good morning.")}) as web, Chromium(tmp_path) as chrome:
        [tab] = chrome.tabs()
        chrome.call("Page.navigate", tab, url=f"{web.url}/")
        until(lambda: "morning" in str(chrome.run(tab, "document.body?.innerText")))
        run("read", "--browser-url", chrome.url, "-o", tmp_path / "tab.wav")
    assert "morning" in words(asyncio.run(heard_in(tmp_path / "tab.wav")))
