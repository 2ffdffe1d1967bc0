"""The Live API's messages, to and from JSON. Pure: no socket, clock or state."""

import base64
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, TypeVar

from aioverlay.core.page import Image
from aioverlay.core.sound import SPEECH_RATE, Audio

Json = dict[str, Any]
Part = str | Image
T = TypeVar("T")

REPLY_RATE = 24_000


class MalformedError(ValueError):
    pass


@dataclass(frozen=True)
class Ready:
    pass


@dataclass(frozen=True)
class VoiceActivity:
    """The service's own detector has heard a voice begin or end."""

    active: bool


@dataclass(frozen=True)
class UserWords:
    text: str


@dataclass(frozen=True)
class Sound:
    audio: Audio | None  # None if it was not decoded.


@dataclass(frozen=True)
class ReplyWords:
    """A piece of the sound's transcript or, if `written`, text that the model sent as such."""

    text: str
    written: bool = False


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    args: Json


@dataclass(frozen=True)
class CallCancelled:
    id: str


@dataclass(frozen=True)
class Interrupted:
    pass


@dataclass(frozen=True)
class Generated:
    """All output has been sent. `TurnComplete` follows when the service thinks that it has been played."""


@dataclass(frozen=True)
class TurnComplete:
    reason: str = ""
    more: bool = False  # The model is still thinking.


@dataclass(frozen=True)
class Tokens:
    total: int


@dataclass(frozen=True)
class Handle:
    value: str


@dataclass(frozen=True)
class GoAway:
    seconds: float


Output = Sound | ReplyWords | Call
Ending = Interrupted | Generated | TurnComplete
ServerMessage = Ready | VoiceActivity | UserWords | Output | CallCancelled | Ending | Tokens | Handle | GoAway


def encode(message: Json) -> bytes:
    return json.dumps(message, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def content(turns: Iterable[tuple[str, Sequence[Part]]], *, complete: bool) -> bytes:
    """Turns of (role, parts). A `complete` one asks for a reply, or ends the initial history."""
    sent = [{"role": role, "parts": [_part(part) for part in parts]} for role, parts in turns]
    return encode({"clientContent": {"turns": sent, "turnComplete": complete}})


def _part(part: Part) -> Json:
    if isinstance(part, str):
        return {"text": part}
    return {"inlineData": {"mimeType": part.media_type, "data": base64.b64encode(part.data).decode()}}


def realtime_text(text: str) -> bytes:
    return encode({"realtimeInput": {"text": text}})


def sound(pcm: bytes) -> bytes:
    blob = {"mimeType": f"audio/pcm;rate={SPEECH_RATE}", "data": base64.b64encode(pcm).decode()}
    return encode({"realtimeInput": {"audio": blob}})


def result(call: Call, text: str, *, ok: bool) -> bytes:
    response = {"id": call.id, "name": call.name, "response": {"output" if ok else "error": text}}
    return encode({"toolResponse": {"functionResponses": [response]}})


ACTIVITY_START = encode({"realtimeInput": {"activityStart": {}}})
ACTIVITY_END = encode({"realtimeInput": {"activityEnd": {}}})
STREAM_END = encode({"realtimeInput": {"audioStreamEnd": True}})


def decode(frame: str | bytes, *, with_sound: bool = True) -> list[ServerMessage]:
    """All that one frame holds, with endings after the content. What is unknown is passed over."""
    try:
        body = json.loads(frame, parse_constant=_refuse)
        if not isinstance(body, dict):
            _refuse(body)
        return list(_messages(body, with_sound))
    except (ValueError, RecursionError):
        raise MalformedError from None


def _refuse(_: object) -> NoReturn:
    raise MalformedError


def _get(parent: object, key: str, kind: type[T]) -> T:
    """Protobuf's JSON leaves out what is empty, false or zero."""
    value = parent.get(key) if isinstance(parent, dict) else None
    return value if isinstance(value, kind) else kind()


def _messages(body: Json, with_sound: bool) -> Iterator[ServerMessage]:
    served = body.get("serverContent")
    if "setupComplete" in body:
        yield Ready()
    if (kind := _get(body.get("voiceActivity"), "type", str)) in ("ACTIVITY_START", "ACTIVITY_END"):
        yield VoiceActivity(kind == "ACTIVITY_START")
    if text := _get(_get(served, "inputTranscription", dict), "text", str):
        yield UserWords(text)
    for part in _get(_get(served, "modelTurn", dict), "parts", list):
        blob = _get(part, "inlineData", dict)
        if _get(blob, "mimeType", str).startswith("audio/pcm") and _get(blob, "data", str):
            yield Sound(_audio(blob) if with_sound else None)
        elif (text := _get(part, "text", str)) and not part.get("thought"):
            yield ReplyWords(text, written=True)
    if text := _get(_get(served, "outputTranscription", dict), "text", str):
        yield ReplyWords(text)
    for call in _get(body.get("toolCall"), "functionCalls", list):
        yield Call(_get(call, "id", str), _get(call, "name", str), _get(call, "args", dict))
    for call_id in _get(body.get("toolCallCancellation"), "ids", list):
        yield CallCancelled(str(call_id))
    if total := _get(body, "usageMetadata", dict).get("totalTokenCount"):
        yield Tokens(int(str(total)))
    if _get(served, "interrupted", bool):
        yield Interrupted()
    if _get(served, "generationComplete", bool):
        yield Generated()
    if _get(served, "turnComplete", bool):
        more = _get(served, "interactionStatus", str) == "IN_PROGRESS"
        yield TurnComplete(_get(served, "turnCompleteReason", str), more)
    update = body.get("sessionResumptionUpdate")
    if _get(update, "resumable", bool) and (handle := _get(update, "newHandle", str)):
        yield Handle(handle)
    if "goAway" in body:
        left = re.fullmatch(r"([0-9]{1,6}(?:\.[0-9]+)?)s", _get(body["goAway"], "timeLeft", str))
        yield GoAway(float(left[1]) if left else 0.0)


def _audio(blob: Json) -> Audio:
    data = blob["data"]
    pcm = base64.b64decode(data + "=" * (-len(data) % 4), altchars=b"-_", validate=True)
    rate = int(named[1]) if (named := re.search(r"rate=([0-9]+)", blob["mimeType"])) else REPLY_RATE
    if not 8_000 <= rate <= 192_000:
        raise MalformedError
    return Audio(pcm[: len(pcm) // 2 * 2], rate)
