import base64
import json
from contextlib import suppress
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aioverlay.backends.gemini import codec
from aioverlay.core.sound import Audio
from tests.support.gemini_rules import check

EVERYTHING = {
    "goAway": {"timeLeft": "1.5s"},
    "sessionResumptionUpdate": {"newHandle": "h", "resumable": True},
    "serverContent": {
        "turnComplete": True,
        "generationComplete": True,
        "interrupted": True,
        "outputTranscription": {"text": "out"},
        "modelTurn": {"parts": [{"inlineData": {"mimeType": "audio/pcm", "data": "AAA="}}, {"text": "written"}]},
        "inputTranscription": {"text": "in"},
    },
    "usageMetadata": {"totalTokenCount": "7"},
    "toolCallCancellation": {"ids": ["0"]},
    "toolCall": {"functionCalls": [{"id": "1", "name": "back"}]},
    "voiceActivity": {"type": "ACTIVITY_END"},
    "setupComplete": {},
}
any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)


def damaged(value):
    """The value, with anything at all in place of some of its parts."""
    if isinstance(value, dict):
        kept = st.fixed_dictionaries({}, optional={key: damaged(item) for key, item in value.items()})
    else:
        kept = st.tuples(*map(damaged, value)) if isinstance(value, list) else st.just(value)
    return st.integers(0, 5).flatmap(lambda roll: any_json if roll == 5 else kept)


def audio_frame(data, mime="audio/pcm;rate=24000"):
    return json.dumps({"serverContent": {"modelTurn": {"parts": [{"inlineData": {"mimeType": mime, "data": data}}]}}})


def test_one_frame_can_hold_every_message_and_endings_follow_content():
    messages = codec.decode(json.dumps(EVERYTHING).encode())
    assert {type(message) for message in messages} == set(get_args(codec.ServerMessage))
    assert messages == [
        codec.Ready(),
        codec.VoiceActivity(active=False),
        codec.UserWords("in"),
        codec.Sound(Audio(b"\0\0", 24_000)),
        codec.ReplyWords("written", written=True),
        codec.ReplyWords("out"),
        codec.Call("1", "back", {}),
        codec.CallCancelled("0"),
        codec.Tokens(7),
        codec.Interrupted(),
        codec.Generated(),
        codec.TurnComplete(),
        codec.Handle("h"),
        codec.GoAway(1.5),
    ]


@pytest.mark.parametrize("update", [{}, {"newHandle": "h"}, {"resumable": True}])
def test_a_handle_that_cannot_resume_is_passed_over(update):
    assert codec.decode(json.dumps({"sessionResumptionUpdate": update})) == []


@pytest.mark.parametrize(
    "frame",
    [b"", b"\xff", "[]", '{"a": NaN}', "[" * 100_000, audio_frame("!!!!"), audio_frame("AAAA", "audio/pcm;rate=0")],
    ids=range(7),
)
def test_malformed_frames(frame):
    with pytest.raises(codec.MalformedError):
        codec.decode(frame)


@given(damaged(EVERYTHING))
def test_any_frame_decodes_or_is_called_malformed(body):
    with suppress(codec.MalformedError):
        assert all(isinstance(message, codec.ServerMessage) for message in codec.decode(json.dumps(body)))


@given(st.binary(min_size=1), st.sampled_from([base64.b64encode, base64.urlsafe_b64encode]), st.booleans())
def test_sound_survives_either_alphabet_with_or_without_padding(half, encode, padded):
    data = encode(half * 2).decode()
    frame = audio_frame(data if padded else data.rstrip("="), "audio/pcm;rate=16000")
    assert codec.decode(frame) == [codec.Sound(Audio(half * 2, 16_000))]


@given(st.text(min_size=1), st.binary())
def test_what_we_send_fits_googles_types_and_arrives_unchanged(text, pcm):
    turn = check(codec.content([("user", [text])], complete=True).decode())["clientContent"]["turns"][0]
    blob = check(codec.sound(pcm).decode())["realtimeInput"]["audio"]
    response = check(codec.result(codec.Call("1", "f", {}), text, ok=True).decode())["toolResponse"]
    assert turn["parts"] == [{"text": text}] and base64.b64decode(blob["data"], validate=True) == pcm
    assert response["functionResponses"][0]["response"] == {"output": text}


def test_an_undecodable_argument_is_sent_as_valid_text():
    assert b'"caf?"' in codec.content([("user", ["caf\udce9"])], complete=True)
