"""A person speaking French, the real ears, and a served model's mock."""

import json
from pathlib import Path

import pytest

from aioverlay.audio.recordings import read_recording
from aioverlay.backends.cascade import LocalBackend
from aioverlay.core import events
from aioverlay.core.errors import InputError
from aioverlay.core.sound import Audio, Speech
from aioverlay.core.text import words
from aioverlay.language.languages import chosen
from aioverlay.models import catalog, voices
from aioverlay.sources.load import read_page
from aioverlay.tools.registry import Registry
from tests.support import fakes
from tests.support.command import EXAMPLES
from tests.support.openai_server import calls, openai_server, says
from tests.support.stage import Stage
from tests.support.system import require


@pytest.fixture
def french():
    return read_recording(Path(require("/usr/share/asterisk/sounds/fr_CA_f_June/vm-sorry.wav")))


@pytest.mark.parametrize(("setting", "locale"), [("fr", "C"), ("auto", "C"), (None, "fr_FR.UTF-8")])
async def test_it_is_heard_and_without_its_voice_the_reply_is_text(french, setting, locale, monkeypatch):
    monkeypatch.setattr(voices, "_missing", {catalog.voice("fr_FR-siwis-medium")})
    with openai_server(says("Ce n'est pas grave.")) as server:
        stage = Stage(backend=LocalBackend(endpoint=server.url), capturer=None, speech=Speech(chosen(setting, locale)))
        async with stage.talk:
            assert (await stage.talk.ask(french)).text == "Ce n'est pas grave."
    assert {"compris", "réponse"} <= set(words(stage.turns[0])) and not stage.player.pcm


async def test_unless_it_is_chosen_it_gets_a_message_and_no_answer(french):
    with openai_server(says("No.")) as server:
        stage = Stage(backend=LocalBackend(endpoint=server.url), player=None)
        async with stage.talk:
            with pytest.raises(InputError, match=r"sounded like French.*--language fr"):
                await stage.talk.ask(french)
            await stage.microphone.feed(french, Audio(bytes(2 * french.rate), french.rate))
            await fakes.until(lambda: stage.seen(events.Notice), 120)
    assert "sounded like French" in stage.seen(events.Notice)[0].message
    assert not server.asked and not stage.seen(events.UserTurn)


async def test_a_served_model_is_not_asked_again_once_a_reading_has_begun():
    function = {"name": "read_aloud", "arguments": json.dumps({"part": "step", "name": "3"})}
    with openai_server(calls({"index": 0, "id": "1", "function": function})) as server:
        page = read_page(EXAMPLES / "flatbread.md")
        stage = Stage(backend=LocalBackend(endpoint=server.url), capturer=None, player=None, page=page)
        Registry(stage.talk)
        async with stage.talk:
            assert (await stage.talk.ask("Read step three.")).text == "3. Cover the dough, and let it rest for 10 min."
    assert len(server.asked) == 1
