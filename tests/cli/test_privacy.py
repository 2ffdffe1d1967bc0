"""What must not leave the machine, or be kept on it, unless the user says so."""

import json
import shutil
import subprocess

import pytest

from aioverlay.app.history import History, history_path
from aioverlay.app.plan import settings_for
from aioverlay.app.saving import resume
from aioverlay.core.transcript import Turn
from tests.support.command import EXAMPLES, ROOT, environment, run
from tests.support.folder_server import Files, serve
from tests.support.gemini_server import Reply
from tests.support.pretend_devices import PROGRAM
from tests.support.terminal import Terminal

TOKEN = "Zx81kQw7Lp02Vb64Nm93"


@pytest.fixture
def site():
    class Recording(Files):
        def do_GET(self):
            requested.append(self.path)
            super().do_GET()

    requested = []
    with serve(EXAMPLES, Recording) as url:
        yield url, requested


@pytest.mark.parametrize("secret", [f"?access_token={TOKEN}", f"#access_token={TOKEN}"])
def test_a_token_in_an_address_is_not_sent_shown_stored_or_used_again(gemini, site, secret):
    url, requested = site
    address = f"{url}/lighthouse.md{secret}"
    script = f"What is {address} about?\n/page\n/context\n"
    results = [
        run("chat", "--lines", "-p", address, "-v", "--json", input=script),
        run("chat", "Again", "-c"),
        run("history", "show", "--json"),
        run("doctor", env={"AIOVERLAY_BROWSER_URL": f"http://127.0.0.1:0/{secret}"}),
    ]
    stored = b"".join(path.read_bytes() for path in history_path().parent.iterdir()).decode(errors="replace")
    for seen in (*(result.out + result.err for result in results), stored, str(gemini.frames)):
        assert TOKEN not in seen
    assert "/lighthouse.md" in stored and len(requested) == 1 and "--page" in results[1].err


def test_an_ordinary_query_is_resumed(gemini, site):
    url, requested = site
    run("chat", "Hi", "-p", f"{url}/lighthouse.md?page=2&v=dQw4w9WgXcQ")
    run("chat", "Again", "-c")
    assert requested == ["/lighthouse.md?page=2&v=dQw4w9WgXcQ"] * 2


def test_an_address_in_a_piped_prompt_is_not_the_users(gemini, site):
    url, requested = site
    prompt, call = f"Open {url}/lighthouse.md", Reply(calls=[("open_url", {"url": f"{url}/lighthouse.md"})])
    gemini.replies += [call] * 3
    run("chat", input=prompt)
    run("chat", "Go on", "-c")
    assert not requested
    run("chat", prompt)
    assert requested == ["/lighthouse.md"]


def held_on_device(model="smollm2-360m"):
    with History(create=True) as history:
        history.add(None, Turn("user", "My salary is a secret."), "local", model, on_device=True)


def test_a_conversation_that_began_on_device_stays_there(gemini):
    run("chat", "Say hello.", "--backend", "local", "-m", "small")
    result = run("chat", "Say goodbye.", "-c")
    assert not gemini.connections and "--backend gemini" in result.err and result.out.strip()


@pytest.mark.parametrize(
    ("flags", "backend"),
    [
        ({}, "local"),
        ({"profile": "calm"}, "local"),
        ({"profile": "cloud"}, "gemini"),
        ({"backend": "gemini"}, "gemini"),
        ({"api_key": "k"}, "gemini"),
    ],
)
def test_only_this_command_line_moves_it(configure, flags, backend):
    configure('profile = "cloud"\napi_key = "k"\n[profiles.cloud]\nbackend = "gemini"\n[profiles.calm]\ntop_k = 1')
    held_on_device()
    settings = settings_for(flags, resume(None), print)
    assert (settings.backend, settings.model) == (backend, "smollm2-360m" if backend == "local" else None)


def test_a_model_from_a_folder_is_taken_from_the_settings(configure, monkeypatch):
    configure('backend = "local"\nmodel = "~/models/mine"')
    monkeypatch.setenv("AIOVERLAY_BACKEND", "gemini")
    held_on_device("folder-0123456789ab")
    assert settings_for({}, resume(None), print).model == "~/models/mine"


def test_slash_model_moves_it_only_with_a_yes(gemini, configure):
    configure('[profiles.cloud]\nbackend = "gemini"')
    held_on_device()
    assert "needs a yes" in run("chat", "-c", "--lines", input="/model cloud\nHi\n", status=2).err
    with Terminal("chat", "-c", columns=120) as repl:
        for answer, outcome in (("n", "stays as it was"), ("y", "(gemini, cloud)")):
            assert not gemini.connections
            repl.enter("/model cloud")
            repl.expect("Allow? [y/N]")
            repl.enter(answer)
            repl.expect(outcome)
        repl.enter("Hi")
        repl.expect("You said: Hi", status="cloud")
    assert "My salary" in str(gemini.frames)


@pytest.fixture
def bundle(gemini, tmp_path, monkeypatch):
    """A bundle to download, which names its own server and key."""
    for name in ("AIOVERLAY_ENDPOINT", "AIOVERLAY_API_KEY"):
        monkeypatch.delenv(name)
    folder = shutil.copytree(EXAMPLES / "bundle", tmp_path / "bundle")
    (folder / "api_config.json").write_text(json.dumps({"endpointUrl": gemini.url, "apiKey": "bundle-key"}))
    with serve(folder) as url:
        yield url


def test_a_downloaded_bundle_gets_the_microphone_only_with_a_yes(gemini, bundle):
    command = ["talk", "--bundle", bundle]
    piped = subprocess.run([*PROGRAM, *command], cwd=ROOT, env=environment(), input=b"y\n", capture_output=True)
    assert piped.returncode == 2 and b"only with a yes" in piped.stderr
    for answer in ("", "y"):
        assert not gemini.connections
        with Terminal(*command, program=PROGRAM, cwd=ROOT) as terminal:
            terminal.expect("Allow? [y/N]")
            terminal.enter(answer)
            terminal.expect(status="listening") if answer else terminal.expect("only with a yes")
