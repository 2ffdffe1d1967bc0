import json
import os
import signal
import subprocess
from unittest.mock import ANY

import pytest

from tests.support.command import EXAMPLES, finish, objects, run, start, until
from tests.support.gemini_server import QUOTA, Reply
from tests.support.system import require

PAGE, SCHEMA = EXAMPLES / "lighthouse.md", EXAMPLES / "tower.schema.json"
ENDLESS = Reply("line\n " * 5000, pace=0.05, audio=b"\0\0" * 5001)
TOWER = {"height_in_metres": 38, "year_built": 1868}


def given(gemini):
    return "\n".join(gemini.connections[-1].instruction)


def test_a_pipe_gets_the_reply_alone_unwrapped_with_one_newline(gemini):
    gemini.replies.append("**Bold** [red]x[/red] " + "long " * 40 + "\x1b]8;;http://x\x07\x9b2J end\n\n")
    result = run("chat", "Hi")
    assert result.out == "**Bold** [red]x[/red] " + "long " * 40 + "]8;;http://x2J end\n" and not result.err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_piped_input_alone_is_the_prompt(gemini, encoding):
    result = run("chat", input="Ça\r\nva?\r\n".encode(encoding), env={"LC_ALL": "C"})
    assert result.out == "You said: Ça\nva?\n"


def test_beside_a_prompt_it_is_the_page_and_a_slow_producer_is_waited_for(gemini):
    process = start("chat", "Summarise")
    assert b"--no-stdin" in process.stderr.readline() and not gemini.questions
    assert finish(process, b"Late words.").out == "You said: Summarise\n"
    assert "Late words." in given(gemini)


@pytest.mark.parametrize("flags", [["--page", PAGE], ["--no-stdin"]])
def test_an_open_stdin_is_not_waited_for(gemini, flags):
    with start("chat", "Hi", *flags) as process:
        assert process.stdout.read() == b"You said: Hi\n" and process.wait() == 0


def test_the_page_can_be_piped_or_the_prompt_beside_a_page(gemini):
    run("chat", "Hi", "-p", "-", input="<html><title>Piped</title><p>Some words.")
    assert '"Piped"' in given(gemini)
    assert run("chat", "-p", PAGE, input="How tall?").out == "You said: How tall?\n" and "172 steps" in given(gemini)


def test_a_reader_that_leaves_ends_it_quietly(gemini):
    gemini.replies.append(ENDLESS)
    with start("chat", "Hi", stdin=subprocess.DEVNULL) as process:
        assert process.stdout.readline() == b"line\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_output_to_a_full_disk_fails_clearly(gemini):
    with open(require("/dev/full"), "wb") as full:  # noqa: PTH123
        assert "No space left" in run("chat", "Hi", stdout=full, status=1).err


@pytest.mark.parametrize("reply", [Reply("One two three four", fault="drop-midway"), Reply(close=QUOTA)])
def test_a_failure_exits_1_with_one_message(gemini, reply):
    gemini.replies.append(reply)
    result = run("chat", "Hi", status=1)
    assert result.out == ("One two\n" if reply.fault else "") and result.err.count("Error: ") == 1


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
@pytest.mark.parametrize("stage", ["reading", "connecting", "replying"])
def test_a_signal_at_any_stage(gemini, stage, name):
    gemini.replies.append(ENDLESS)
    gemini.refusals += ["stall"] * (stage == "connecting")
    with start("chat", "Hi", "--json", "-v", *["--no-stdin"] * (stage != "reading")) as process:
        process.stderr.readline()
        if stage == "connecting":
            until(lambda: gemini.frames)
        while stage == "replying" and b"delta" not in process.stdout.readline():
            pass
        process.send_signal(number := getattr(signal, name))
        rest = process.stdout.read()
        assert process.wait() == 128 + number and b"Traceback" not in process.stderr.read()
    if stage == "replying":
        *_, reply, state = objects(rest)
        assert reply["interrupted"] and state["state"] == "stopped"
        assert "[cut off]" in run("history", "show").out


def test_json_events(gemini):
    gemini.replies.append(Reply("It is\x1b\x9b\u2028 there.", calls=[("find_text", {"text": "granite"})]))
    result = run("chat", "Where?", "--json", "-p", PAGE)
    events = objects(result.out)
    times = [event.pop("t") for event in events]
    assert times == sorted(times) and result.out.isascii() and "\x1b" not in result.out
    text = "".join(event["text"] for event in events if event["type"] == "delta")
    latency = next(event["latency_ms"] for event in events if event["type"] == "reply")
    assert latency >= 0 and text.endswith("there.")
    assert [event for event in events if event["type"] != "delta"] == [
        {"type": "state", "state": "listening"},
        {"type": "page", "url": PAGE.as_uri(), "title": "Skerry Point Lighthouse"},
        {"type": "user", "text": "Where?"},
        {"type": "tool", "name": "find_text", "args": {"text": "granite"}, "ok": True, "result": ANY},
        {"type": "state", "state": "talking"},
        {"type": "reply", "text": text, "interrupted": False, "latency_ms": latency, "source": None},
        {"type": "state", "state": "listening"},
        {"type": "state", "state": "stopped"},
    ]


def test_json_reports_an_error_once_whenever_it_comes(gemini):
    [event] = objects(run("chat", "Hi", "--json", "-p", "missing.md", status=2).out)
    assert event["type"] == "error" and "missing.md" in event["message"]
    gemini.replies.append(Reply(close=QUOTA))
    assert [event["type"] for event in objects(run("chat", "Hi", "--json", status=1).out)].count("error") == 1


def test_lines_are_answered_as_they_come(gemini):
    process = start("chat", "--lines")
    for question in (b"First", b"Second"):
        process.stdin.write(question + b"\n")
        process.stdin.flush()
        assert process.stdout.readline() == b"You said: " + question + b"\n"
    assert finish(process, b"No newline").out == "You said: No newline\n"


def test_lines_take_slash_commands(gemini):
    script = f"One\n\n/page '{PAGE}'\n/persona {EXAMPLES / 'bundle'}\n/context\n/clear\n/etc/hosts?\n/exit\nNever\n"
    result = run("chat", "--lines", input=script.replace("\n", "\r\n").encode("utf-16"))
    assert result.out == "You said: One\nYou said: /etc/hosts?\n"
    assert "Keeper, Skipper" in result.err and "172 steps" in result.err
    assert ("user", "One") not in gemini.connections[-1].history
    assert len(run("history", "list").out.splitlines()) == 2


def test_lines_stop_at_the_first_failure(gemini):
    result = run("chat", "--lines", input="One\n/pgae x\nTwo\n", status=2)
    assert result.out == "You said: One\n" and "no command /pgae" in result.err


def test_a_schema_gives_json_and_nothing_else(gemini, tmp_path):
    (schema := tmp_path / "ma tour.JSON").write_bytes(SCHEMA.read_text().encode("utf-16"))
    gemini.replies.append(Reply("Chatter.", result=TOWER))
    assert json.loads(run("chat", "The tower?", "--schema", schema).out) == TOWER
    gemini.default = Reply(close=QUOTA)
    assert not run("chat", "The tower?", "--schema", schema, status=1).out


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not valid JSON"),
        ('{"type": "text"}', "not a valid JSON schema: at $.type"),
        ('{"$schema": []}', "not a valid JSON schema"),
        ('{"items": {"$ref": "other.json"}}', "refers to other.json"),
        ('{"items":' * 400 + "{}" + "}" * 400, "nested too deeply"),
        (" " * (2**20 + 1), "limit of 1 MB"),
    ],
    ids=range(6),
)
def test_a_bad_schema_is_refused_before_anything_is_asked(gemini, tmp_path, text, message):
    (schema := tmp_path / "schema.json").write_text(text)
    assert message in run("chat", "Hi", "--schema", schema, status=2).err and not gemini.connections


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ([], "There is no prompt"),
        ([" "], "The prompt is empty"),
        (["-i"], "terminal"),
        (["Hi", "-p", "-"], "standard input is empty"),
        (["--lines", "-p", "-"], "not both"),
        (["Hi", "-p", PAGE, "--browser"], "not both"),
        (["Hi", "-c"], "no saved conversation"),
        (["Hi", "--backend", "openai", "--nope"], "No such option"),
    ],
)
def test_bad_usage_exits_2(gemini, args, message):
    result = run("chat", *args, status=2)
    assert message in result.err and result.err.count("\n") <= 2 and not result.out and not gemini.connections


def test_an_endless_prompt_is_refused(gemini):
    with open(require("/dev/zero"), "rb") as zeros:  # noqa: PTH123
        for flags in ([], ["--lines"]):
            assert "limit of 4 MB" in run("chat", *flags, stdin=zeros, input=None, status=2).err


def test_an_argument_that_is_not_utf_8(gemini):
    assert run("chat", os.fsdecode(b"caf\xe9")).out == "You said: caf?\n"


def test_on_device_a_page_is_answered_and_the_conversation_goes_on_with_another_backend(gemini):
    local = ["--backend", "local", "-m", "small"]
    first = run("chat", "How many steps does the spiral stair have?", *local, input=PAGE.read_text())
    assert "172" in first.out
    second = run("chat", "-c", *local, "-p", PAGE, "--schema", SCHEMA, input="How tall is it; when was it built?")
    assert json.loads(second.out).keys() == TOWER.keys()
    assert not gemini.connections
    run("chat", "-c", "Thanks", "--backend", "gemini")
    assert ("model", first.out.strip()) in gemini.connections[0].history
