import ctypes
import resource
import shutil
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import pytest

from aioverlay.app.history import History, history_path
from aioverlay.core.page import Visit
from aioverlay.core.transcript import Turn
from tests.support.command import EXAMPLES, finish, objects, run, start
from tests.support.folder_server import serve
from tests.support.gemini_server import Reply

PAGE = EXAMPLES / "lighthouse.md"
VERSION_1 = Path(__file__).with_name("history-version-1.db")  # Written by aioverlay 0.1.0.


def save(*texts, page=None):
    with History(create=True) as history:
        return [history.add(None, Turn("user", text, page=page), "gemini", "model").conversation for text in texts]


def stored():
    return b"".join(path.read_bytes() for path in history_path().parent.iterdir())


def test_continuing_brings_back_the_turns_and_the_page(gemini):
    run("chat", "One", "-p", PAGE)
    run("chat", "Another")
    run("chat", "Two", "--resume", "1")
    run("chat", "Three", "-c")
    connection = gemini.connections[-1]
    assert [text for role, text in connection.history if role == "user"] == ["One", "Two", "Three"]
    assert "172 steps" in "".join(connection.instruction)
    assert [(one["id"], one["turns"]) for one in objects(run("history", "list", "--json").out)] == [(1, 6), (2, 2)]
    assert run("history", "show", "2").out == "You: Another\nAssistant: You said: Another\n"
    shown = objects(run("history", "show", "--json").out)[0]
    assert shown["transcript"][0]["page"] == {"url": PAGE.as_uri(), "title": "Skerry Point Lighthouse"}


def test_a_page_that_has_gone_does_not_stop_it(gemini, tmp_path):
    save("Hi", page=Visit((tmp_path / "gone.md").as_uri(), "Gone"))
    result = run("chat", "Again", "-c")
    assert result.out == "You said: Again\n" and "without the page “Gone”" in result.err


def test_no_save_leaves_nothing(gemini):
    run("chat", "Hi", "--no-save")
    run("history", "list")
    assert not history_path().parent.exists()
    save("Hi")
    run("chat", "Private", "-c", "--no-save")
    assert b"Private" not in stored()


def test_it_is_the_owners_alone_and_holds_no_page_text_key_or_password(gemini):
    with serve(EXAMPLES) as url:
        page = url.replace("//", "//me:hunter2@") + "/lighthouse.md"
        with start("chat", "--lines", "-p", page, umask=0) as process:
            process.stdin.write(b"Is a-secret-key my key?\n")
            process.stdin.flush()
            process.stdout.readline()
            modes = {stat.S_IMODE(path.stat().st_mode) for path in history_path().parent.iterdir()}
    assert modes == {0o600} and stat.S_IMODE(history_path().parent.stat().st_mode) == 0o700
    assert f"{url}/lighthouse.md".encode() in stored()
    assert not any(secret in stored() for secret in (b"hunter2", b"a-secret-key", b"granite"))


def test_search_takes_plain_text_in_any_case():
    save("Über 100% sure", "'; DROP TABLE turns; --")
    save("Other", page=Visit("https://example.com/tides", "Moon"))
    with History() as history:
        for search, found in {"über": [1], "%": [1], "_": [], "'; drop": [2], "MOON": [3], "/tides": [3]}.items():
            assert [summary.id for summary in history.summaries(search)] == found
    assert run("history", "list", "--search", "moon").out.startswith("3 ")


def test_stored_text_stays_text():
    save("\x1b[2J[bold]Hi\nthere", page=Visit("x\x07", "\x1b]0;title\x07"))
    for args in (["list"], ["show"], ["list", "--json"], ["show", "--json"]):
        shown = run("history", *args).out
        assert "[bold]Hi" in shown and shown.replace("\n", "").isprintable()


def test_deleting_erases_the_text_and_no_id_is_used_again():
    save("Keep this", "Forget this")
    assert "no saved conversation 9" in run("history", "delete", "1", "9", status=2).err
    run("history", "delete", "2")
    assert b"Keep this" in stored() and b"Forget this" not in stored()
    assert save("New") == [3]
    run("history", "delete", status=2)
    run("history", "delete", "--all")
    assert not run("history", "list").out


def install_version_1():
    history_path().parent.mkdir(parents=True)
    shutil.copy(VERSION_1, history_path())


def test_a_history_of_version_1_opens_whole_and_goes_on(gemini):
    install_version_1()
    found = objects(run("history", "list", "--json").out)
    assert [(one["id"], one["turns"], one["model"], one["on_device"]) for one in found] == [
        (3, 2, "gemini-3.8-live", False),
        (1, 4, "smollm2-1.7b", True),
    ]
    assert run("history", "show", "1").out.splitlines() == [
        "Page: Skerry Point Lighthouse file:///home/me/lighthouse.md",
        "You: How tall is the tower?",
        "Assistant: It is 38 metres tall.",
        "You: Et l'escalier ?",
        "  Dis-moi.",
        "Assistant: The stair has [cut off]",
    ]
    assert "/wiki?access_token=[hidden]" in run("history", "show", "3").out
    result = run("chat", "--lines", "-c", input="/retry\n/clear\nNew\n")
    assert "not requested again" in result.err and "Zx81" not in str(gemini.frames)
    assert run("history", "show", "3").out.endswith("You: What is this?\nAssistant: You said: What is this?\n")
    assert [(one["id"], one["turns"]) for one in objects(run("history", "list", "--json").out)] == [
        (5, 2),
        (3, 2),
        (1, 4),
    ]


def full_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


def read_only_disk():
    for path in (*history_path().parent.iterdir(), history_path().parent):
        path.chmod(0o500)
    if prctl := getattr(ctypes.CDLL(None), "prctl", None):
        prctl(24, 1)  # PR_CAPBSET_DROP of CAP_DAC_OVERRIDE, so that the modes hold for root too.


@pytest.mark.parametrize("fault", [full_disk, read_only_disk])
@pytest.mark.parametrize("write", [install_version_1, lambda: save("What is this?")], ids=["version 1", "current"])
def test_it_can_be_read_where_nothing_can_be_written(write, fault):
    write()
    assert "What is this?" in run("history", "list", preexec_fn=fault).out


@pytest.mark.parametrize("fault", [full_disk, read_only_disk])
def test_so_can_the_turns_that_a_killed_process_left_in_the_log(gemini, fault):
    with start("chat", "--lines") as process:
        process.stdin.write(b"One\n")
        process.stdin.flush()
        process.stdout.readline()
        process.kill()
    assert run("history", "show", preexec_fn=fault).out.startswith("You: One\n")


def test_two_that_continue_at_once_keep_each_reply_with_its_question(gemini):
    run("chat", "Start")
    gemini.replies.append(Reply("word " * 5000, pace=0.05))
    with start("chat", "Slow", "-c", "--no-stdin") as slow:
        slow.stdout.read(4)
        run("chat", "Quick", "-c")
        slow.terminate()
        slow.communicate()
    run("chat", "Last", "-c")
    said = [text.split()[0] for _, text in gemini.connections[-1].history]
    assert said[:7] == ["Start", "You", "Slow", "word", "Quick", "You", "Last"]


def test_tool_calls_are_saved_shown_and_exported(gemini, tmp_path):
    (page := tmp_path / "a (1).html").write_text("<title>[x](y) &lt;b></title><p>Granite walls.")
    gemini.replies.append(Reply("It is **there**.", calls=[("find_text", {"text": "granite"}), ("go_back", {})]))
    run("chat", "Where?", "-p", page)
    found, went = objects(run("history", "show", "--json").out)[0]["transcript"][1]["actions"]
    assert (found["name"], found["args"], found["ok"], went["ok"]) == ("find_text", {"text": "granite"}, True, False)
    assert "Action: find text granite\nAction: go back (not done)\nAssistant:" in run("history", "show").out
    exported = run("history", "export", "1").out
    assert exported.startswith("# Where?\n") and exported.endswith("\n\nIt is **there**.\n")
    assert rf"About [\[x\](y) \<b\>]({page.as_uri()})" in exported and r"- go\_back {} (not done): " in exported


def test_code_that_was_cut_off_does_not_swallow_the_rest_of_an_export():
    replies = ["Run:\n\n````sh\n```\nmake", "```\nwhole\n```"]
    with History(create=True) as history:
        place = None
        for reply in replies:
            for turn in (Turn("user", "How?"), Turn("assistant", reply, interrupted=True)):
                place = history.add(place, turn, "gemini", "model")
    exported = run("history", "export").out
    assert "make\n````\n\n[cut off]\n\n## You" in exported and exported.endswith("whole\n```\n\n[cut off]\n")


def newer(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")


def foreign(path):
    path.unlink()
    with closing(sqlite3.connect(path)) as db:
        db.execute("CREATE TABLE other (x)")


SPOILERS = {
    "newer": newer,
    "foreign": foreign,
    "garbage": lambda path: path.write_bytes(b"not a database" * 100),
    "cut": lambda path: path.write_bytes(path.read_bytes()[:9000]),
    "holed": lambda path: path.write_bytes(path.read_bytes()[:40_960] + bytes(4096) + path.read_bytes()[45_056:]),
}


@pytest.mark.parametrize("fault", SPOILERS)
def test_a_newer_or_damaged_file_is_refused_untouched(gemini, fault):
    save(*["words " * 200] * 60)
    SPOILERS[fault](history_path())
    before, message = stored(), "newer" if fault == "newer" else "damaged"
    assert message in run("history", "delete", "--all", status=1).err
    result = run("chat", "Hi")
    assert result.out == "You said: Hi\n" and message in result.err and stored() == before


def test_a_history_that_cannot_be_written_costs_no_answer(gemini, tmp_path):
    (blocked := tmp_path / "a file").touch()
    unwritable = run("chat", "Hi", env={"XDG_DATA_HOME": str(blocked)})
    save("Earlier")
    full = run("chat", "Hi", preexec_fn=full_disk)
    for result in (unwritable, full):
        assert result.out == "You said: Hi\n" and result.err.count("not being saved") == 1
    assert run("history", "show").out == "You: Earlier\n"


def test_a_kill_loses_no_finished_turn(gemini):
    with start("chat", "--lines") as process:
        process.stdin.write(b"One\nTwo\n")
        process.stdin.flush()
        process.stdout.readline()
        process.stdout.readline()
        process.kill()
    assert run("history", "show").out.endswith("You: Two\nAssistant: You said: Two\n")


def test_twenty_processes_at_once_lose_nothing(gemini):
    processes = [start("chat", f"Question {number}", "--no-stdin") for number in range(20)]
    assert not any(finish(process).err for process in processes)
    found = objects(run("history", "list", "--json").out)
    assert sorted((one["opening"], one["turns"]) for one in found) == sorted((f"Question {n}", 2) for n in range(20))


def test_ten_thousand_conversations():
    save(*(f"Question {number}." for number in range(10_000)))
    assert len(run("history", "list").out.splitlines()) == 10_000
    [found] = objects(run("history", "list", "--json", "-n", "1", "-s", "question 77").out)
    assert found["opening"] == "Question 7799."
