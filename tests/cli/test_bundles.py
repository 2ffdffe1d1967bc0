import shutil
import threading

import pytest

from aioverlay.app import bundles
from aioverlay.app.bundles import load_bundle
from aioverlay.core.errors import AioverlayError, InputError
from aioverlay.core.persona import DEFAULT_BUNDLE, Persona
from aioverlay.core.transcript import Transcript
from tests.support.command import EXAMPLES
from tests.support.folder_server import Files, serve


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(EXAMPLES / "bundle", tmp_path / "mon café")


def rendered(persona):
    return persona.instruction(None, Transcript(), 100).text


def test_a_folder_and_a_url_give_the_same_with_or_without_a_slash(folder):
    with serve(folder.parent) as url:
        loaded = [load_bundle(source + end) for source in (str(folder), f"{url}/mon café") for end in ("", "/")]
        loaded.append(load_bundle(f"{url}/mon café/?token=1"))
    for bundle in loaded:
        assert rendered(bundle.persona).startswith("You answer to Keeper, Skipper. You are an old lighthouse keeper")
        assert (bundle.settings["voice"], bundle.settings["model"]) == ("Charon", "gemini-3.8-live")
    assert [bundle.downloaded for bundle in loaded] == [False, False, True, True, True]


def test_the_default_persona_is_a_bundle():
    assert rendered(load_bundle(str(DEFAULT_BUNDLE)).persona) == rendered(Persona.default())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_notepad_saves_them(folder, encoding):
    clean = load_bundle(str(folder))
    for path in list(folder.iterdir()):
        path.write_bytes(path.read_text().replace("\n", "\r\n").encode(encoding))
        path.rename(path.with_suffix(path.suffix.upper()))
    assert load_bundle(str(folder)) == clean


def test_the_api_config_alone_is_optional(folder):
    (folder / "api_config.json").unlink()
    with serve(folder) as url:
        assert not load_bundle(url).settings["model"]
        (folder / "persona.json").unlink()
        for source in (url, str(folder)):
            with pytest.raises(InputError, match=r"persona\.json is missing"):
                load_bundle(source)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("persona.json", "{", "not valid JSON.*line 1"),
        ("persona.json", "[" * 100_000, "not valid JSON"),
        ("persona.json", "[]", "must hold a JSON object"),
        ("persona.json", '{"personas": []}', "`personas`"),
        ("persona.json", '{"personas": [{"nicknames": "Al"}]}', "`nicknames`"),
        ("persona.json", '{"personas": [{"voice": 3}]}', "`voice`"),
        ("api_config.json", '{"apiKey": 123}', "`apiKey`"),
    ],
    ids=lambda value: value[:20],
)
def test_a_malformed_file_is_named_with_its_field(folder, name, text, message):
    (folder / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        load_bundle(str(folder))


def test_the_files_are_fetched_side_by_side(folder):
    all_asked = threading.Barrier(3, timeout=bundles.DEADLINE_SECONDS)

    class Together(Files):
        def do_GET(self):
            all_asked.wait()
            super().do_GET()

    with serve(folder, Together) as url:
        assert load_bundle(url).persona.id == "keeper"


def test_a_server_that_stalls_fails_or_has_gone(folder, monkeypatch):
    over = threading.Event()

    class Faulty(Files):
        def do_GET(self):
            over.wait() if "stalls" in self.path else self.send_error(500)

    with serve(folder, Faulty) as url:
        with pytest.raises(AioverlayError, match="HTTP 500"):
            load_bundle(url)
        with monkeypatch.context() as patch, pytest.raises(AioverlayError, match="did not arrive within"):
            patch.setattr(bundles, "DEADLINE_SECONDS", 0.2)
            load_bundle(f"{url}/stalls")
        over.set()
    with pytest.raises(AioverlayError, match="Cannot fetch the bundle"):
        load_bundle(url)


def test_a_file_past_the_limit_is_refused(folder):
    (folder / "instruction.tmpl").write_bytes(b"x" * (bundles.MAX_FILE_BYTES + 1))
    with serve(folder) as url:
        for source in (url, str(folder)):
            with pytest.raises(InputError, match="limit of 16 MB"):
                load_bundle(source)
