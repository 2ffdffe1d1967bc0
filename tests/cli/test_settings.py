import json
import shutil

import pytest

from aioverlay.app.assistant import make_backend
from aioverlay.app.layers import config_path
from aioverlay.app.settings import chrome_features, load_settings, switched_to
from aioverlay.core.errors import InputError
from aioverlay.engines import cores
from tests.support.command import EXAMPLES, run
from tests.support.folder_server import serve

GOOGLE = "wss://generativelanguage.googleapis.com/ws"
BOX = "http://127.0.0.1:1/v1"


@pytest.fixture
def bundle(tmp_path):
    def make(**api_config):
        folder = shutil.copytree(EXAMPLES / "bundle", tmp_path / "bundle", dirs_exist_ok=True)
        (folder / "api_config.json").write_text(json.dumps(api_config))
        return str(folder)

    return make


def remote_values(settings):
    return settings.api_key, settings.endpoint, settings.model, settings.voice


def test_a_flag_beats_the_environment_which_beats_the_file_which_beats_the_bundle(bundle, configure, monkeypatch):
    flags = {"bundle": bundle(model="bundle's"), "api_key": "k"}
    assert load_settings(flags).model == "bundle's"
    configure('model = "file\'s"')
    assert load_settings(flags).model == "file's"
    monkeypatch.setenv("AIOVERLAY_MODEL", "environment's")
    assert load_settings(flags).model == "environment's"
    assert load_settings(flags | {"model": "flag's"}).model == "flag's"


def test_a_key_given_to_us_in_any_way_chooses_gemini(bundle, configure, monkeypatch):
    assert load_settings({}).backend == "local"
    assert load_settings({"api_key": "k"}).backend == "gemini"
    assert load_settings({"bundle": bundle(apiKey="k")}).backend == "gemini"
    configure('api_key = "k"')
    assert load_settings({}).backend == "gemini"
    configure("")
    monkeypatch.setenv("AIOVERLAY_API_KEY", "k")
    assert load_settings({}).backend == "gemini"


@pytest.mark.parametrize("variable", ["GOOGLE_API_KEY", "GEMINI_API_KEY"])
def test_an_ambient_google_key_supplies_gemini_but_never_chooses_it(monkeypatch, variable):
    monkeypatch.setenv(variable, "ambient")
    assert (load_settings({}).backend, load_settings({}).api_key) == ("local", None)
    assert load_settings({"backend": "gemini"}).api_key == "ambient"
    assert load_settings({"backend": "gemini", "api_key": "ours"}).api_key == "ours"
    assert load_settings({"backend": "openai", "endpoint": BOX}).api_key is None


def test_a_standing_choice_of_local_yields_only_to_a_flag(bundle, configure, monkeypatch):
    configure('backend = "local"\napi_key = "kept"\nmodel = "org/name"')
    assert remote_values(load_settings({"backend": "gemini"})) == ("kept", None, None, None)
    assert load_settings({"api_key": "k"}).backend == "gemini"
    assert load_settings({"api_key": "k", "backend": "local"}).backend == "local"
    monkeypatch.setenv("AIOVERLAY_API_KEY", "k")
    assert load_settings({"bundle": bundle(apiKey="k")}).backend == "local"


def test_what_was_set_for_gemini_reaches_no_other_backend(bundle, configure, monkeypatch):
    folder = bundle(apiKey="bundle's", endpointUrl=GOOGLE, model="gemini-b")
    configure(f'api_key = "file\'s"\nendpoint = "{GOOGLE}"\nmodel = "gemini-f"\nvoice = "Kore"')
    assert remote_values(load_settings({"bundle": folder})) == ("file's", GOOGLE, "gemini-f", "Kore")
    assert remote_values(load_settings({"bundle": folder, "backend": "local"})) == (None,) * 4
    assert remote_values(load_settings({"bundle": folder, "backend": "openai"})) == (None,) * 4
    configure('model = "gemini-f"\nvoice = "Kore"')
    monkeypatch.setenv("AIOVERLAY_API_KEY", "k")
    assert remote_values(load_settings({})) == ("k", None, "gemini-f", "Kore")
    assert remote_values(load_settings({"backend": "local"})) == (None,) * 4


def test_what_was_set_for_another_backend_does_not_reach_gemini(configure):
    configure(f'backend = "openai"\napi_key = "theirs"\nendpoint = "{BOX}"\nmodel = "llama"')
    assert remote_values(load_settings({})) == ("theirs", BOX, "llama", None)
    assert remote_values(load_settings({"backend": "gemini"})) == (None,) * 4
    configure('model = "small"')
    assert (load_settings({}).model, load_settings({"api_key": "k"}).model) == ("small", None)


@pytest.mark.parametrize(
    ("endpoint", "key"),
    [
        ("https://api.openai.com/v1", "ambient"),
        ("http://api.openai.com/v1", None),
        ("https://api.openai.com.example.com/v1", None),
        ("https://api.openai.com@example.com/v1", None),
        (BOX, None),
    ],
)
def test_openais_key_is_for_openai_alone(monkeypatch, endpoint, key):
    monkeypatch.setenv("OPENAI_API_KEY", "ambient")
    assert load_settings({"backend": "openai", "endpoint": endpoint}).api_key == key


def test_the_users_key_goes_only_to_google_or_where_they_say(bundle, monkeypatch):
    monkeypatch.setenv("GOOGLE_API_KEY", "ambient")
    theirs, ours = "wss://bundle.example.com", "wss://mine.example.com"
    with serve(bundle(endpointUrl=theirs, apiKey="bundle's")) as url:
        flags = {"bundle": url, "api_key": "user's"}
        assert remote_values(load_settings(flags))[:2] == ("bundle's", theirs)
        assert remote_values(load_settings(flags | {"endpoint": ours}))[:2] == ("user's", ours)
        bundle(endpoint_url=theirs)
        assert remote_values(load_settings(flags))[:2] == (None, theirs)
        assert remote_values(load_settings({"bundle": url, "backend": "gemini"}))[:2] == (None, theirs)
        bundle(endpointUrl=GOOGLE, apiKey="bundle's")
        assert remote_values(load_settings(flags))[:2] == ("user's", GOOGLE)


def test_a_downloaded_bundles_server_never_sees_the_users_key(gemini, bundle, monkeypatch):
    monkeypatch.delenv("AIOVERLAY_ENDPOINT")
    with serve(bundle(endpointUrl=gemini.url, apiKey="bundle-key", model="gemini-b")) as url:
        result = run("chat", "Hi", "--ttc-bundle-url", url)
    [connection] = gemini.connections
    assert (connection.key, connection.setup["model"]) == ("bundle-key", "models/gemini-b")
    assert "Charon" in str(connection.setup) and "Keeper, Skipper" in connection.instruction[0]
    assert "No key of yours" in result.err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"endpoint": BOX}, "--endpoint needs a remote backend"),
        ({"backend": "cloud"}, "--backend must be local, gemini or openai"),
        ({"temperature": "nan"}, "--temperature must be a number from 0 to 2"),
        ({"temperature": "0,5"}, "--temperature must be a number"),
        ({"top_k": "2.5"}, "--top-k must be a whole number"),
        ({"top_k": "inf"}, "--top-k must be a whole number"),
        ({"threads": "0"}, "--threads must be a whole number from 1"),
        ({"context_window": "4k"}, "--context-window must be a whole number"),
        ({"api_key": "“curly”"}, "--api-key must be plain ASCII"),
        ({"api_key": "k", "endpoint": "ws://[oops"}, "--endpoint must be a URL"),
    ],
)
def test_a_bad_value_is_named(flags, message):
    with pytest.raises(InputError, match=message):
        load_settings(flags)


@pytest.mark.parametrize(
    ("text", "message"),
    [("modle = 'x'", "unknown setting `modle`"), ("model = x", "line 1"), ("voice = [1]", "`voice` in .*config.toml")],
)
def test_a_fault_in_the_file_is_named(configure, text, message):
    configure(text)
    with pytest.raises(InputError, match=message):
        load_settings({})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_file_as_notepad_saves_it(configure, encoding):
    configure('top-k = 3\r\ntemperature = 0\r\nno_save = true\r\npersona = "café.txt"\r\n', encoding)
    settings = load_settings({})
    assert (settings.top_k, settings.temperature, settings.no_save) == (3, 0, True)
    assert settings.persona == str(config_path().with_name("café.txt"))


PROFILES = f"""
model = "org/name"
top_k = 5
[profiles.cloud]
backend = "gemini"
api-key = "cloud-key"
[profiles.box]
backend = "openai"
endpoint = "{BOX}"
context_window = 8192
[profiles.quick]
model = "small"
"""


def test_a_profile_is_a_named_set_of_settings(configure, monkeypatch):
    configure(PROFILES)
    assert remote_values(load_settings({})) == (None, None, "org/name", None)
    assert remote_values(load_settings({"profile": "cloud"})) == ("cloud-key", None, None, None)
    box = load_settings({"profile": "box"})
    assert (box.backend, *remote_values(box), box.context_window, box.top_k) == (
        "openai",
        None,
        BOX,
        None,
        None,
        8192,
        5,
    )
    assert load_settings({"profile": "cloud", "backend": "openai"}).api_key is None
    with pytest.raises(InputError, match=r"no profile bx .* cloud, box, quick"):
        load_settings({"profile": "bx"})
    monkeypatch.setenv("AIOVERLAY_MODEL", "environment's")
    assert load_settings({"profile": "quick"}).model == "small"
    configure('profile = "quick"' + PROFILES)
    assert load_settings({}).model == "environment's"


def test_switching_takes_a_profile_a_backend_or_a_model(configure):
    configure(PROFILES + "[profiles.warm]\ntemperature = 1")
    before = load_settings({"api_key": "k", "model": "gemini-a"})
    outcomes = {
        "box": ("openai", None, None),
        "warm": ("gemini", "k", "gemini-a"),
        "local": ("local", None, "org/name"),
        "small": ("local", None, "small"),
        "gemini-b": ("gemini", "k", "gemini-b"),
    }
    for name, outcome in outcomes.items():
        after = switched_to(before, name)
        assert (after.backend, after.api_key, after.model) == outcome and after.temperature == (name == "warm" or None)


def test_one_servers_key_is_not_inherited_by_a_profile_for_another(configure):
    configure(
        f'backend = "openai"\nendpoint = "https://one.example/v1"\napi_key = "ones"\n[profiles.two]\nendpoint = "{BOX}"'
    )
    assert remote_values(load_settings({"profile": "two"})) == (None, BOX, None, None)


def test_threads_reach_the_engines(monkeypatch):
    monkeypatch.setattr(cores, "_chosen", None)
    make_backend(load_settings({"threads": "37", "api_key": "k"}), print)
    assert cores.thread_count() == 37


def test_chromes_spelling(gemini, monkeypatch):
    assert chrome_features("Other:a/b,AiOverlayDialog:api_key/1+3/mock_audio_path/+home+me+hello.wav") == {
        "api_key": "1+3",
        "mock_audio_path": "/home/me/hello.wav",
    }
    with pytest.raises(InputError, match=r"write \+ for /"):
        chrome_features("AiOverlayDialog:mock_audio_path/home/hello.wav")
    monkeypatch.delenv("AIOVERLAY_API_KEY")
    path = str(EXAMPLES / "hello.wav").replace("/", "+")
    result = run("talk", f"--enable-features=AiOverlayDialog:api_key/123/mock_audio_path/{path}")
    assert gemini.connections[0].key == "123" and "You: Hello there." in result.out


@pytest.mark.parametrize(
    ("args", "status"),
    [
        (["chat", "Hi", "-v", "--json"], 0),
        (["doctor"], 0),
        (["chat", "Hi", "--api-key=", "a-secret-key"], 2),
        (["chat", "Hi", "--", "--apikey", "a-secret-key"], 2),
        (["chat", "Hi", "a-secret-key"], 2),
        (["chat", "Hi", "--page", "a-secret-key"], 2),
        (["api_key=a-secret-key"], 2),
        (["chat", "Hi", "AiOverlayDialog:api_key/a-secret-key"], 2),
    ],
)
def test_a_key_is_never_printed(gemini, args, status):
    result = run(*args, status=status)
    assert result.out + result.err and "a-secret-key" not in result.out + result.err
