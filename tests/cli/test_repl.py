"""The REPL, in a real pseudo-terminal."""

import re
import signal
import subprocess

import pytest

from tests.support.command import EXAMPLES, run
from tests.support.folder_server import serve
from tests.support.gemini_server import BAD_KEY, Reply
from tests.support.terminal import CTRL_C, CTRL_D, CTRL_O, CTRL_R, ENTER, TAB, UP, Terminal

PAGE = EXAMPLES / "lighthouse.md"
ENDLESS = Reply(" ".join(f"word{number}" for number in range(5000)), pace=0.05)


@pytest.fixture
def repl(gemini):
    with Terminal("chat", cwd=EXAMPLES) as terminal:
        terminal.expect(status="ready")
        yield terminal


def test_a_conversation_ends_up_in_plain_scrollback_and_an_idle_screen_is_left_alone(gemini, repl):
    gemini.replies.append(Reply("Some **bold** words.\n\n" + "".join(f"- item {n}\n" for n in range(40)), pace=0.002))
    repl.enter("Hello")
    repl.expect("item 39", status=" ms")
    assert re.fullmatch(r"● ready · cloud · gemini-\S+( · context \d+%)? · \d+ ms", repl.status)
    repl.until(lambda: not repl.read(1))
    repl.press(CTRL_D)
    assert repl.wait() == 0
    assert repl.lines[2:] == ["› Hello", "Some bold words.", "", *(f" • item {n}" for n in range(40))]


def test_ctrl_c_stops_the_reply_and_keeps_the_conversation(gemini, repl):
    gemini.replies.append(ENDLESS)
    repl.enter("Go on")
    repl.expect("word3", status="replying")
    repl.press("Half a line" + CTRL_C)
    repl.expect("[cut off]", status="ready")
    repl.enter(" more")
    repl.expect("You said: Half a line more", status="ready")
    repl.press(CTRL_C)
    repl.expect("Ctrl-C again")
    repl.press(CTRL_C)
    assert repl.wait() == 130 and "word3" in repl.text


def test_typing_over_a_reply_cuts_it(gemini, repl):
    gemini.replies.append(ENDLESS)
    repl.enter("Go on")
    repl.expect("word1")
    repl.enter("Stop")
    repl.expect("[cut off]\n\n› Stop\nYou said: Stop")


def test_a_paste_or_alt_enter_makes_one_turn_of_several_lines(gemini, repl):
    repl.press("\x1b[200~One\rTwo\x1b[201~\x1b\rThree" + ENTER)
    repl.expect("You said: One\nTwo\nThree")
    assert gemini.questions == ["One\nTwo\nThree"]


def test_earlier_lines_come_back_without_keys(gemini):
    run("chat", "From yesterday")
    with Terminal("chat") as repl:
        repl.expect(status="ready")
        repl.enter("Is a-secret-key right?")
        repl.expect("You said: Is", status="ready")
        repl.press(UP)
        repl.expect("› Is [hidden] right?")
        repl.press(CTRL_C)
        repl.expect("› Type a message")
        repl.press(CTRL_R + "yester")
        repl.expect("› From yesterday")


def test_completion_and_the_page_commands(gemini, repl):
    repl.press("/pa")
    repl.expect("Show or change the page")
    repl.press(TAB + " light" + TAB)
    repl.expect("/page lighthouse.md")
    repl.press(ENTER + "How tall?" + ENTER)
    repl.expect("You said: How tall?", status="Skerry Point")
    assert "172 steps" in "".join(gemini.connections[-1].instruction)
    repl.press("/persona bundle\r/context\r")
    repl.until(lambda: "Keeper, Skipper" in repl.text and "## Wildlife" in repl.text)
    repl.press("/page none\r/clear\rAnew\r")
    repl.expect("You said: Anew")
    assert "Skerry" not in repl.status and gemini.connections[-1].history[0] == ("user", "Anew")
    repl.press("/help\r/exit\r")
    assert repl.wait() == 0 and "/voice [NAME]" in repl.text and "Ctrl-T" in repl.text


def test_a_command_that_fails_is_shown_and_the_conversation_goes_on(repl):
    repl.press("/nope\r/page missing.md\r/page missing.md\r/mute\r/play\r/voice Kore\r/persona hello.wav\rStill here\r")
    repl.expect("You said: Still here", status="ready")
    assert repl.text.count("Error: ") == 7


def test_mock_audio_then_the_repl_with_its_replay_key_and_another_voice(gemini):
    with Terminal("talk", "-i", "--mock-audio", EXAMPLES / "hello.wav") as repl:
        repl.expect("» Hello there.\nYou said: Hello there.", status="ready")
        gemini.refusals.append((1007, "No such voice"))
        repl.enter("/voice Core")
        repl.expect("No such voice", status="error")
        repl.enter("/voice Kore")
        repl.expect("Voice: Kore", status="ready")
        repl.press(CTRL_O)
        repl.until(lambda: repl.text.count("You said: Hello there.") == 2)
        assert "Kore" in str(gemini.connections[-1].setup)


@pytest.mark.parametrize(("keys", "allowed"), [("y\r", True), ("\r", False), ("yesterday\r", False)])
def test_a_tool_runs_only_on_a_typed_yes(gemini, repl, keys, allowed):
    with serve(EXAMPLES) as url:
        gemini.replies.append(Reply("Over.", calls=[("open_url", {"url": f"{url}/lighthouse.md"})]))
        repl.enter("Do something")
        repl.expect("Allow? [y/N]")
        repl.press(keys)
        repl.expect("Over.")
        assert ("You said no" not in str(gemini.tool_results)) == allowed and "→ open url" in repl.text


def test_a_pipe_is_read_and_then_the_repl_opens(gemini):
    with PAGE.open() as notes, Terminal("chat", "-i", stdin=notes) as repl:
        repl.expect(status="Skerry Point")
        repl.enter("How tall?")
        repl.expect("You said: How tall?")
    assert gemini.questions == ["How tall?"] and "172 steps" in "".join(gemini.connections[0].instruction)


def test_with_stdout_redirected_the_replies_go_there_too(gemini):
    with Terminal("chat", "First", "-i", stdout=subprocess.PIPE) as repl:
        repl.expect("You said: First", status="ready")
        repl.press(CTRL_D)
        assert repl.wait() == 0 and repl.process.stdout.read() == b"You said: First\n"


def test_the_log_and_json_go_above_the_prompt(gemini):
    with Terminal("chat", "-v", "--json", columns=200) as repl:
        repl.enter("Hi")
        repl.expect('"type": "reply"', status="ready")
        assert "aioverlay.events: UserTurn" in repl.text and repl.text.count("●") == 1


def test_forty_columns_no_colour_and_a_hostile_title(gemini, tmp_path):
    (page := tmp_path / "page.html").write_text("<title>[red]x \x1b]0;taken\x07" + "long " * 30 + "</title><p>Words.")
    with Terminal("chat", "-p", page, env={"NO_COLOR": "1"}) as repl:
        repl.expect(status="[red]x")
        repl.resize(40, 24)
        repl.until(lambda: "cloud" in repl.status)
        repl.enter("one two three four five six seven eight")
        repl.expect("You said: one two three four five six\nseven eight", status="ready")
        assert repl.text.count("●") == 1 and not repl.screen.title
        assert not re.search(rb"\x1b\[(\d+;)*(3|4|9|10)\d[;m]", repl.raw)


def test_the_terminal_is_restored_after_a_fatal_error(gemini, repl):
    gemini.replies.append(Reply(close=BAD_KEY))
    repl.enter("Hi")
    assert repl.wait() == 1 and repl.text.count("Error: ") == 1 and not repl.status


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_the_terminal_is_restored_after_a_signal(gemini, repl, number):
    gemini.replies.append(ENDLESS)
    repl.enter("Go on")
    repl.expect("word1")
    repl.process.send_signal(number)
    assert repl.wait() == 128 + number and repl.lines[-1] == "[cut off]"


def test_closing_the_window_ends_it_and_saves_the_reply(gemini, repl):
    gemini.replies.append(ENDLESS)
    repl.enter("Go on")
    repl.expect("word1")
    repl.hang_up()
    assert repl.process.wait(60) == 129 and "word1" in run("history", "show").out


def test_one_prompt_on_a_terminal_streams_as_markdown(gemini):
    gemini.replies += [Reply("Some **bold** words.\n\n- one\n- two", pace=0.05), ENDLESS]
    with Terminal("chat", "Hi") as terminal:
        assert terminal.wait() == 0 and terminal.lines == ["Some bold words.", "", " • one", " • two"]
    with Terminal("chat", "Hi") as terminal:
        terminal.expect("word2")
        terminal.press(CTRL_C)
        assert terminal.wait() == 130 and terminal.text.count("word1 ") == 1
