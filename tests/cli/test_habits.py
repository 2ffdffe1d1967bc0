"""The short cuts that people know from other command-line clients."""

import json
import sys

import pytest

from tests.support.command import run
from tests.support.gemini_server import Reply
from tests.support.openai_server import openai_server, says
from tests.support.terminal import Terminal


def test_a_prompt_needs_no_quotes(gemini):
    assert (
        run("chat", "what", "is", "--no-save", "a", "key", "signature?").out == "You said: what is a key signature?\n"
    )


def test_a_system_prompt_is_taken_as_typed(gemini):
    system = "Explain ${title} and ?${x}[ #{1} as shell syntax."
    assert not run("chat", "-s", system, input="echo hi").err
    assert gemini.connections[0].instruction[0].startswith(system) and gemini.questions == ["echo hi"]
    assert "helpful assistant" not in str(gemini.connections[0].instruction)


def test_a_schema_may_be_inline(gemini):
    gemini.replies.append(Reply(result={"n": 3}))
    schema = json.dumps({"type": "object", "properties": {"n": {"type": "integer", "description": "long " * 99}}})
    assert run("chat", "Count", "--schema", schema).out == '{"n": 3}\n'
    assert "--schema is not valid JSON" in run("chat", "Count", "--schema", "{n: 1}", status=2).err


def test_retry_replaces_the_last_reply(gemini):
    gemini.replies += ["First.", "Poor.", "Better."]
    assert run("chat", "--lines", input="One\nTwo\n/retry\n").out == "First.\nPoor.\nBetter.\n"
    assert "Poor." not in str(gemini.connections[-1].history)
    assert run("history", "show").out == "You: One\nAssistant: First.\nYou: Two\nAssistant: Better.\n"
    assert "no question" in run("chat", "--lines", input="/retry\n", status=2).err


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere it would overwrite the real clipboard.")
def test_copy_hands_the_last_reply_to_the_clipboard(gemini, tmp_path):
    (xclip := tmp_path / "xclip").write_text(f"#!/bin/sh\n/bin/cat > '{tmp_path}/clipboard'\n")
    xclip.chmod(0o755)
    gemini.replies.append("Café **au** lait\x1b")
    desktop = {"DISPLAY": ":none", "WAYLAND_DISPLAY": "", "PATH": str(tmp_path)}
    run("chat", "--lines", input="Hi\n/copy\n", env=desktop)
    assert (tmp_path / "clipboard").read_text() == "Café **au** lait"
    assert "no clipboard" in run("chat", "--lines", input="Hi\n/copy\n", env=desktop | {"DISPLAY": ""}, status=1).err


def test_model_changes_the_model_and_keeps_the_conversation(gemini, configure):
    configure('[profiles.other]\nmodel = "gemini-p"')
    result = run("chat", "--lines", input="One\n/model gemini-x\nTwo\n/model other\nThree\n/model\n")
    asked = [each.setup["model"] for each in gemini.connections if each.history]
    assert asked[1:] == ["models/gemini-x", "models/gemini-p"]
    assert ("user", "One") in gemini.connections[-1].history and "Profiles: other" in result.err


def test_model_goes_back_to_a_backend_as_the_flags_had_set_it(gemini, configure):
    configure(f'[profiles.live]\nbackend = "gemini"\nendpoint = "{gemini.url}"')
    with openai_server(says("Served.")) as server:
        flags = ["--backend", "openai", "--endpoint", server.url, "-m", "mine"]
        result = run("chat", "--lines", *flags, input="/model live\nOne\n/model openai\nTwo\n")
    assert result.out == "You said: One\nServed.\n" and server.asked[0]["model"] == "mine"


def test_a_model_that_is_refused_leaves_the_conversation_as_it_was(gemini):
    with Terminal("chat") as repl:
        repl.expect(status="ready")
        repl.press("/model no-such\rStill here\r")
        repl.expect("You said: Still here", status="ready")
        assert "no Live model" in repl.text and "no-such" not in repl.status


def test_an_empty_reply_is_an_error(gemini):
    gemini.default = Reply("")
    assert not run("chat", "Hi", status=1).out
    with openai_server(says(" ")) as server:
        result = run("chat", "Hi", "--backend", "openai", "--endpoint", server.url, status=1)
    assert not result.out and "empty" in result.err


def test_a_server_gets_only_the_sampling_that_was_set_and_as_it_was_set():
    with openai_server(says("Hello.")) as server:
        for flags in ([], ["--top-k", "40"], ["--temperature", "0"]):
            run("chat", "Hi", "--backend", "openai", "--endpoint", server.url, *flags)
    sent = [{name: asked[name] for name in ("temperature", "top_k") if name in asked} for asked in server.asked]
    assert sent == [{}, {"top_k": 40}, {"temperature": 0}]


def test_the_context_window_bounds_what_a_server_is_sent():
    page = "\n\n".join(f"Shelf {number} holds {number * 7} jars." for number in range(600))
    with openai_server(says("Some.")) as server:
        for window in (32_768, 4096):
            flags = ["--backend", "openai", "--endpoint", server.url, "--context-window", window]
            run("chat", "How many jars does shelf 9 hold?", *flags, "-p", "-", input=page)
    assert [str(asked).count("jars.") >= 600 for asked in (server.asked[0], server.asked[-1])] == [True, False]
