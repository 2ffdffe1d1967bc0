"""Runs every line of every `sh` block in the manual, page by page, in a scratch folder and a pseudo-terminal."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.chromium import Chromium
from tests.support.command import EXAMPLES, ROOT
from tests.support.folder_server import Files, serve
from tests.support.gemini_server import GeminiServer
from tests.support.system import require
from tests.support.terminal import CTRL_D, Terminal

EXAMPLE_SITE = re.compile(r"(https?://|(?<=[\s=]))(\w+\.)*example\.(com|org|net)\b")
ENDPOINT = re.compile(r"(--endpoint|--browser-url|_ENDPOINT|_BROWSER_URL)[ =]\S+")
SET_UP = re.compile(
    r"(\w+=\S* )*(\S*/)?(run )?(pipx?|uvx?|git|pytest|python3? -m (benchmarks|pip|venv|pytest)\S*|\.ci/run)(\s|$)"
)
ELSEWHERE = re.compile(r"(sudo|apt|apt-get|dnf|brew|ollama|llama-server|vllm|open|google-chrome|chromium|ffmpeg)\s")
STANDING = re.compile(r"(export|unset|\.|source) |\w+=\S*$")


def shell_lines(page):
    """A command that goes on over several lines counts as one."""
    for block in re.findall(r"^ *```sh\n(.*?)^ *```", page.read_text("utf-8"), re.M | re.S):
        command = ""
        for line in textwrap.dedent(block).splitlines():
            if command or line.strip()[:1] not in ("", "#"):
                command += line + "\n"
                check = subprocess.run(["bash", "-n", "-c", command], capture_output=True)
                if not (check.stderr or line.endswith("\\")):
                    yield command.strip()
                    command = ""
        assert not command, f"This is not shell: {command}"


class Internet(Files):
    """Any example.com address is a file of examples/, or else a page. It is an OpenAI-compatible server too."""

    def do_GET(self):
        name = Path(self.path.partition("?")[0]).name
        if name == "models":
            return self._send("application/json", json.dumps({"data": [{"id": "model"}]}))
        if name and (file := next((path for path in EXAMPLES.rglob(name) if path.is_file()), None)):
            self.path = file.relative_to(EXAMPLES).as_posix()
            return super().do_GET()
        text = (EXAMPLES / "lighthouse.md").read_text("utf-8").replace("\n\n", "<p>")
        return self._send("text/html", f"<!doctype html><title>Example</title><p>{text}")

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        chunk = {"choices": [{"index": 0, "delta": {"content": "An answer."}, "finish_reason": "stop"}]}
        self._send("text/event-stream", f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n")

    def _send(self, kind, text):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(text.encode())


def check_names(command):
    """A line that installs or measures is not run, but what it names must exist."""
    for part in command.split("&&"):
        words = [word for word in shlex.split(part, comments=True) if "=" not in word]
        for word in words:
            if re.match(r"benchmarks(\.|$)", word):
                module = ROOT / word.replace(".", "/")
                assert module.with_suffix(".py").exists() or (module / "__main__.py").exists(), command
            elif re.match(r"(tests|examples|benchmarks|docs|\.ci)/", word):
                assert (ROOT / word.partition("::")[0]).exists(), command


def furnish(folder):
    shutil.copytree(EXAMPLES, folder / "examples")
    shutil.copy(EXAMPLES / "lighthouse.md", folder / "notes.md")
    (programs := folder / ".venv/bin").mkdir(parents=True)
    (programs / "activate").touch()
    for name in ("run", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)
    shutil.copy(ROOT / "pyproject.toml", folder / ".venv/installed-")  # so that ./run finds its work done
    for name, arguments in {"aioverlay": "-m tests.support.docs_command", "python": "", "python3": ""}.items():
        (programs / name).write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} {arguments} "$@"\n')
        (programs / name).chmod(0o755)
    return programs


def run_line(command, folder, env):
    with Terminal("-o", "pipefail", "-c", f"{command}\nexit $?", program=["bash"], cwd=folder, env=env) as terminal:
        terminal.until(
            lambda: terminal.process.poll() is not None or re.match("● (ready|listening)", terminal.status), 500
        )
        if terminal.process.poll() is None:
            terminal.press(CTRL_D)
        signalled = " talk" in command and "--mock-audio" not in command
        assert terminal.wait() in (0, 130 * signalled) and "Error: " not in terminal.text, f"{command}\n{terminal.text}"


PAGES = [page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if "```sh\n" in page.read_text("utf-8")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_shell_line_works(page, tmp_path, tmp_path_factory, monkeypatch):
    require("bash")
    commands = list(shell_lines(page))
    monkeypatch.setenv("PATH", str(furnish(tmp_path)), prepend=":")
    with ExitStack() as stack:
        site, gemini = stack.enter_context(serve(EXAMPLES, Internet)), stack.enter_context(GeminiServer(playback=0))
        env = {"HOME": str(tmp_path), "PYTHONPATH": str(ROOT), "AIOVERLAY_MODEL": "small", "GEMINI_API_KEY": "k"}
        env |= {"DOCS_GEMINI": gemini.url, "DOCS_OPENAI": f"{site}/v1"}
        if any("--browser" in command for command in commands):
            chrome = stack.enter_context(Chromium(tmp_path_factory.mktemp("profile")))
            chrome.call("Page.navigate", next(iter(chrome.tabs())), url=site)
            env["AIOVERLAY_BROWSER_URL"] = chrome.url
        standing = ""
        for command in commands:
            if SET_UP.match(command) or command.startswith("cd "):
                check_names(command)
            elif not ELSEWHERE.match(command):
                outside = re.findall(r"\w+://\S+", EXAMPLE_SITE.sub("", ENDPOINT.sub("", command.partition(" #")[0])))
                assert not outside, f"Only example.com can be stood in for: {command}"
                if re.search(r"\|\s*jq\b", command):
                    require("jq")
                command = EXAMPLE_SITE.sub(site, command)
                run_line(standing + command, tmp_path, env)
                standing += f"{command}\n" if STANDING.match(command) else ""
