import io
import shutil
import wave

import pytest

from tests.support.command import EXAMPLES, run, start
from tests.support.gemini_server import Reply

HELLO = EXAMPLES / "hello.wav"


def pcm(data):
    with wave.open(io.BytesIO(data)) as file:
        return file.readframes(file.getnframes())


def test_each_recording_is_answered_in_turn_and_all_the_sound_is_written(gemini, tmp_path):
    gemini.replies += ["First answer.", "Second\nYou: forged"]
    result = run("talk", "--mock-audio", HELLO, "--mock-audio", HELLO, "-o", tmp_path / "reply.wav")
    turns = ["You: Hello there.", "Assistant: First answer.", "You: Hello there.", "Assistant: Second", "  You: forged"]
    assert result.out.splitlines() == turns and not result.err
    assert pcm((tmp_path / "reply.wav").read_bytes()) == gemini.audio


def test_sound_in_and_out_through_pipes(gemini):
    result = run("talk", "--mock-audio", "-", "-o", "-", input=HELLO.read_bytes())
    assert pcm(result.stdout) == gemini.audio
    assert result.err == "You: Hello there.\nAssistant: You said: Hello there.\n"


def test_a_reader_of_the_sound_that_leaves_ends_it_quietly(gemini):
    gemini.replies.append(Reply("word " * 100))
    with start("talk", "--mock-audio", HELLO, "-o", "-") as process:
        assert process.stdout.read(4) == b"RIFF"
        process.stdout.close()
        assert b"Error" not in process.stderr.read() and process.wait() == 0


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--mock-audio", EXAMPLES / "lighthouse.md"], "lighthouse.md is not audio"),
        (["--mock-audio", "missing.wav"], "Cannot read missing.wav"),
        (["-o", "no/such/folder/reply.wav"], "Cannot write"),
        (["-o", "-", "--json"], "leave out --json"),
        (["--mock-audio", "-", "-p", "-"], "not both"),
    ],
)
def test_files_are_checked_before_anything_is_asked(gemini, args, message):
    assert message in run("talk", "--mock-audio", HELLO, *args, status=2).err and not gemini.connections


def test_a_recording_is_never_overwritten(gemini, tmp_path):
    question = shutil.copy(HELLO, tmp_path)
    assert "overwrite" in run("talk", "--mock-audio", question, "-o", "hello.wav", cwd=tmp_path, status=2).err


def test_a_recording_without_speech_is_named(gemini, tmp_path):
    with wave.open(str(tmp_path / "silence.wav"), "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes(bytes(32_000))
    assert "silence.wav: No speech" in run("talk", "--mock-audio", tmp_path / "silence.wav", status=2).err


def test_a_device_that_is_named_must_exist(gemini):
    process = start("talk", "--mock-audio", HELLO, "--output-device", "no such speaker")
    _, message = process.communicate()
    assert process.returncode in (1, 2) and message.startswith(b"Error: ") and not gemini.connections


def test_push_to_talk_needs_a_keyboard(gemini):
    assert "keyboard" in run("talk", "--push-to-talk", status=2).err
