"""`talk` on a live microphone."""

import json
import signal
import subprocess

from tests.support.command import ROOT, environment, objects
from tests.support.gemini_server import Reply
from tests.support.pretend_devices import PROGRAM
from tests.support.terminal import CTRL_C, CTRL_D, CTRL_T, Terminal


def talk(*args):
    return Terminal(*args, program=PROGRAM, cwd=ROOT)


def speak(process):
    process.send_signal(signal.SIGUSR1)


def test_speech_moves_the_meter_and_is_answered_and_a_silent_room_redraws_nothing(gemini):
    with talk("talk") as repl:
        repl.expect("Speak or type", status="listening ▁▁▁▁▁")
        speak(repl.process)
        repl.expect(status="hearing you ▁▂")
        repl.expect("» Hello there.\nYou said: Hello there.", status="listening")
        repl.until(lambda: not repl.read(1))
        repl.press(CTRL_D)
        assert repl.wait() == 0


def test_nothing_is_heard_while_muted(gemini):
    with talk("talk") as repl:
        repl.expect(status="listening")
        repl.press(CTRL_T)
        repl.expect(status="muted")
        speak(repl.process)
        repl.read(1)
        assert not gemini.connections[0].heard
        repl.enter("/mute")
        repl.until(lambda: repl.status and "muted" not in repl.status)


def test_push_to_talk(gemini):
    with talk("talk", "--push-to-talk") as repl:
        repl.expect("Space to speak", status="ready")
        for ending in (CTRL_C, " "):
            repl.press(" ")
            repl.expect("Space ends your turn", status="hearing you")
            speak(repl.process)
            repl.expect(status="▁▂")
            repl.read(1.5)
            assert not gemini.questions
            repl.press(ending)
            repl.expect("Space to speak")
        repl.expect("You said: Hello there.")
        repl.enter("Two words")
        repl.expect("You said: Two words")
    assert gemini.questions == ["Hello there.", "Two words"]


def test_a_spoken_reply_that_is_cut_keeps_only_the_words_played(gemini):
    gemini.replies.append(Reply(" ".join(f"w{number}" for number in range(200))))
    with talk("chat", "Count", "--speak", "-i") as repl:
        repl.expect("w199", status="speaking")
        repl.read(0.5)
        repl.press(CTRL_C)
        repl.expect("[cut off]", status="ready")
        assert "w1 " in repl.text and "w199" not in repl.text


def test_json_runs_until_it_is_signalled_whatever_stdin_is(gemini):
    command = [*PROGRAM, "talk", "--json"]
    with subprocess.Popen(
        command, cwd=ROOT, env=environment(), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    ) as run:
        assert json.loads(run.stdout.readline())["state"] == "listening"
        speak(run)
        reply = next(event for line in run.stdout if (event := json.loads(line))["type"] == "reply")
        run.terminate()
        assert reply["text"] == "You said: Hello there." and objects(run.stdout.read())[-1]["state"] == "stopped"
    assert run.returncode == 143
