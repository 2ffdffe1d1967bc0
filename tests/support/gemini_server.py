"""A Gemini Live server on loopback. It runs in a thread, so it also serves a command run as a subprocess.

    with GeminiServer("First answer.", Reply("Cut short.", fault="drop-midway")) as server:
        run("aioverlay", "chat", "--api-key", "k", "--endpoint", server.url, "Hello")
    server.questions                        # ["Hello"]; a spoken one is there as its transcript
    server.connections[0].instruction       # the system instruction's parts; also .key, .path, .setup, .frames
    server.connections[0].images            # the bytes of each image that the model has
    server.audio                            # all the PCM that it sent, at 24 kHz

Each question takes the next of `server.replies`. When they run out it gets `default`, a text, a Reply or a function
of the question, which is "You said: QUESTION" unless given. It has no ears: any speech is heard as `hears`.

    Reply("Done.", calls=[("scroll", {"to": "end"})])      calls tools first; see `server.tool_results`.
                                                           After a result with an image, the question comes again.
    Reply(result=[1, 2])                                   the structured result, for a client that has a schema
    Reply("One two three.", pace=0.2)                      seconds between words
    Reply("...", fault="drop" | "drop-midway" | "stall" | "stall-midway" | "go-away")
    Reply(close=QUOTA)                                     closes with that code and reason
    Reply(frames=[{"serverContent": {...}}, 0.1, ...])     exactly these frames, and pauses
    GeminiServer(key="right")                              refuses any other key; a model "no-such..." is unknown
    server.refusals += [503, UNAVAILABLE, "stall"]         what the next connections meet

Like the service, it sends binary frames with several fields, finds turns in live sound (by loudness), holds
`turnComplete` back while it thinks the reply is playing, and closes with 1007 on a frame that breaks Google's own
types or the protocol's rules. Such a frame also fails the test, on leaving the block.
"""

import asyncio
import base64
import json
import math
import threading
import time
from array import array
from contextlib import suppress
from dataclasses import dataclass, field

from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed

from tests.support.gemini_rules import Violation, check, check_setup

PATH = "/ws/google.ai.generativelanguage.v1beta.GenerativeService.BidiGenerateContent"
BAD_KEY = (1007, "API key not valid. Please pass a valid API key.")
NO_KEY = (1008, "Method doesn't allow unregistered callers (callers without established identity).")
QUOTA = (1011, "You exceeded your current quota, please check your plan and billing details.")
UNAVAILABLE = (1011, "The service is currently unavailable.")
INVALID = (1007, "Request contains an invalid argument.")
EXPIRED = (1008, "BidiGenerateContent session not found or expired")

RATE = 24_000
WORD = array("h", (int(8000 * math.sin(2 * math.pi * 300 * n / RATE)) for n in range(RATE // 10))).tobytes()
LOUD = 500  # a peak above this is a voice
SPEECH_SECONDS = 0.2  # less voice than this makes no turn
SILENCE_SECONDS = 0.8  # this much ends one
THINKING_SECONDS = 0.3  # between a tool's result and the answer
_NO_RESULT = object()


@dataclass
class Reply:
    text: str = "OK."
    audio: bytes | None = None  # a tenth of a second of tone for each word, unless given
    calls: list = field(default_factory=list)
    result: object = _NO_RESULT
    delay: float = 0
    pace: float = 0
    fault: str | None = None
    close: tuple | None = None
    frames: list | None = None


def sound(pcm=WORD):
    """A `serverContent` field that holds this sound."""
    blob = {"mimeType": f"audio/pcm;rate={RATE}", "data": base64.b64encode(pcm).decode()}
    return {"modelTurn": {"parts": [{"inlineData": blob}]}}


class GeminiServer:
    def __init__(self, *replies, default=None, hears="Hello there.", key=None, ssl=None, playback=1.0, strict=True):
        """`hears` may be a function of the PCM. `playback` scales the time that a reply is thought to play."""
        self.replies, self.default = list(replies), default or (lambda question: f"You said: {question}")
        self.hears, self.key, self.playback = hears, key, playback
        self.refusals, self.connections, self.questions, self.tool_results, self.violations = [], [], [], [], []
        self.audio = b""
        self.sessions = {}  # each handle's history
        self._ssl, self._strict = ssl, strict

    @property
    def frames(self):
        """Every frame received, parsed, with its keys in camel case."""
        return [frame for connection in self.connections for frame in connection.frames]

    @property
    def open_connections(self):
        return [connection for connection in self.connections if connection.open]

    def push(self, frame):
        """Send a frame on the open connections."""
        self._each(lambda connection: connection.send(frame))

    def go_away(self, seconds=50):
        self.push({"goAway": {"timeLeft": f"{seconds}s"}})

    def drop(self, close=None):
        """End the open connections: with this code and reason, or with no close frame."""
        self._each(lambda connection: connection.end(close))

    def _each(self, act):
        for connection in self.open_connections:
            asyncio.run_coroutine_threadsafe(act(connection), self._loop)

    def __enter__(self):
        ready = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve(ready)), daemon=True)
        self._thread.start()
        assert ready.wait(30)
        return self

    def __exit__(self, kind, *_):
        self._loop.call_soon_threadsafe(self._done.set)
        self._thread.join()
        assert not (self._strict and self.violations), self.violations

    async def _serve(self, ready):
        self._loop, self._done = asyncio.get_running_loop(), asyncio.Event()
        options = {"ssl": self._ssl, "max_size": None, "close_timeout": 0.2, "process_request": self._upgrade}
        async with serve(lambda socket: Connection(self, socket).run(), "127.0.0.1", 0, **options) as server:
            self.port = server.sockets[0].getsockname()[1]
            self.url = f"{'wss' if self._ssl else 'ws'}://127.0.0.1:{self.port}"
            ready.set()
            await self._done.wait()

    def _upgrade(self, socket, request):
        if self.refusals and isinstance(self.refusals[0], int):
            response = socket.respond(self.refusals.pop(0), "")
            response.headers["Location"] = self.url + PATH
            return response
        return None if request.path.partition("?")[0].endswith(PATH) else socket.respond(404, "")

    def next_reply(self, question):
        self.questions.append(question)
        reply = self.replies.pop(0) if self.replies else self.default
        reply = reply(question) if callable(reply) else reply
        return Reply(reply) if isinstance(reply, str) else reply


class Connection:
    def __init__(self, server, socket):
        self.key, self.path = socket.request.headers.get("x-goog-api-key"), socket.request.path
        self.setup, self.frames, self.open = {}, [], True
        self.history = []  # the (role, text) that the model has: seeded, resumed and since
        self.heard, self.images, self._turn_is_open = b"", [], False
        self._server, self._socket = server, socket
        self._turn, self._calls, self.stalled, self._seeding = None, {}, False, False
        self._speech, self._voice, self._quiet, self._active = b"", 0.0, 0.0, False
        server.connections.append(self)

    @property
    def instruction(self):
        return [part["text"] for part in self.setup.get("systemInstruction", {}).get("parts", [])]

    @property
    def functions(self):
        return {one["name"]: one for tool in self.setup.get("tools", []) for one in tool["functionDeclarations"]}

    @property
    def handle(self):
        return self.setup.get("sessionResumption", {}).get("handle")

    @property
    def manual(self):
        return self.setup.get("realtimeInputConfig", {}).get("automaticActivityDetection", {}).get("disabled", False)

    async def send(self, frame):
        with suppress(ConnectionClosed):
            await self._socket.send(frame if isinstance(frame, str | bytes) else json.dumps(frame).encode())

    async def end(self, close=None):
        self.stalled = True
        if close:
            await self._socket.close(close[0], close[1].encode()[:123].decode(errors="ignore"))
        else:
            self._socket.transport.close()

    async def run(self):
        try:
            async for raw in self._socket:
                self.frames.append(frame := check(raw))
                if not self.stalled:
                    await self._receive(*next(iter(frame.items())))
        except Violation as violation:
            self._server.violations.append(str(violation))
            await self.end((1007, str(violation)))
        except ConnectionClosed:
            pass
        finally:
            self.open = False
            if self._turn:
                self._turn.cancel()

    async def _receive(self, kind, body):
        if (kind == "setup") == bool(self.setup):
            raise Violation("setup must come first, and once")
        if kind == "setup":
            await self._set_up(body)
        elif kind == "clientContent":
            if "-3.1-" in self.setup["model"] and not self._seeding:
                raise Violation("Request contains an invalid argument.")
            await self._on_content(body)
        elif kind == "realtimeInput":
            await self._on_realtime(body)
        else:
            for response in body["functionResponses"]:
                self._server.tool_results.append((response["name"], response["response"]))
                if waiting := self._calls.pop(response["id"], None):
                    waiting.set()

    async def _set_up(self, setup):
        self.setup, server = setup, self._server
        check_setup(setup)
        if server.refusals:
            refusal, self.stalled = server.refusals.pop(0), True
            return None if refusal == "stall" else await self.end(refusal)
        if server.key and self.key != server.key:
            return await self.end(BAD_KEY if self.key else NO_KEY)
        if setup["model"].startswith("models/no-such"):
            reason = "is not found for API version v1beta, or is not supported for bidiGenerateContent"
            return await self.end((1008, f"{setup['model']} {reason}"))
        if self.handle and self.handle not in server.sessions:
            return await self.end(EXPIRED)
        self.history = list(server.sessions.get(self.handle, []))
        self._seeding = "historyConfig" in setup
        await self.send({"setupComplete": {}})
        if not self._seeding:
            await self._offer_handle()

    async def _offer_handle(self):
        if "sessionResumption" in self.setup:
            handle = f"handle-{time.monotonic_ns()}"
            self._server.sessions[handle] = list(self.history)
            await self.send({"sessionResumptionUpdate": {"newHandle": handle, "resumable": True}})

    async def _on_content(self, body):
        await self._interrupt()
        parts = [(turn["role"], part) for turn in body.get("turns", []) for part in turn["parts"]]
        turns = [(role, part["text"]) for role, part in parts if "text" in part]
        self.history += turns
        self.images += [base64.b64decode(part["inlineData"]["data"]) for _, part in parts if "inlineData" in part]
        self._turn_is_open = not body.get("turnComplete")
        if body.get("turnComplete") and self._seeding:
            self._seeding = False
            await self._offer_handle()
        elif body.get("turnComplete"):
            self._begin(turns[-1][1], spoken=False)

    async def _on_realtime(self, body):
        if self._seeding:
            raise Violation("realtime input came before the history")
        if {"activityStart", "activityEnd"} & body.keys() and not self.manual:
            raise Violation("Explicit activity control is not supported when automatic activity detection is enabled")
        if self.manual and ("audioStreamEnd" in body or ("audio" in body and not self._active)):
            raise Violation("Precondition check failed")
        if "text" in body:
            await self._on_content({"turns": [{"role": "user", "parts": [body]}], "turnComplete": True})
        elif "activityStart" in body:
            self._active = True
            await self._interrupt()
        elif "activityEnd" in body:
            self._end_speech()
        elif "audio" in body:
            pcm = base64.b64decode(body["audio"]["data"], altchars=b"-_")
            if len(pcm) > 3200:
                raise Violation("more than 100 ms of sound in one message")
            self.heard += pcm
            self._speech += pcm
            if not self.manual:
                await self._detect(pcm)

    async def _detect(self, pcm):
        """`audioStreamEnd` ends no turn: only silence does."""
        seconds = len(pcm) / 32_000
        if max(array("h", pcm), default=0) > LOUD:
            self._voice, self._quiet = self._voice + seconds, 0
        else:
            self._quiet += seconds
        if self._voice >= SPEECH_SECONDS and not self._active:
            self._active = True
            await self.send({"voiceActivity": {"type": "ACTIVITY_START"}})
            await self._interrupt()
        if self._quiet >= SILENCE_SECONDS:
            if self._active:
                await self.send({"voiceActivity": {"type": "ACTIVITY_END"}})
                self._end_speech()
            self._speech, self._voice = b"", 0

    def _end_speech(self):
        hears, speech = self._server.hears, self._speech
        self._speech, self._active = b"", False
        if self._turn_is_open:
            return  # an early model never answered sound after `turnComplete: false`
        if question := hears(speech) if callable(hears) else hears:
            self.history.append(("user", question))
            self._begin(question, spoken=True)
        elif self.manual:
            self._turn = asyncio.create_task(self.send({"serverContent": {"turnComplete": True}}))

    async def _interrupt(self):
        if self._turn and self._turn.cancel():
            self._turn = None
            if self._calls:
                await self.send({"toolCallCancellation": {"ids": list(self._calls)}})
                self._calls.clear()
            await self.send({"serverContent": {"interrupted": True}})
            await self.send({"serverContent": {"turnComplete": True}})

    def _begin(self, question, spoken):
        reply = self._server.next_reply(question)
        self._turn = asyncio.create_task(self._answer(reply, question if spoken else None))

    async def _answer(self, reply, transcript):
        if reply.frames is not None:
            self._turn = None  # a script is played out, whatever comes
            for frame in reply.frames:
                await (asyncio.sleep(frame) if isinstance(frame, float) else self.send(frame))
            return
        if transcript:
            await self.send({"serverContent": {"inputTranscription": {"text": transcript}}})
        await asyncio.sleep(reply.delay)
        if reply.close or reply.fault in ("drop", "stall"):
            return await self._fail(reply)
        if reply.fault == "go-away":
            await self.send({"goAway": {"timeLeft": "50s"}})
        await self._call(reply.calls + ([] if reply.result is _NO_RESULT else [self._as_call(reply.result)]))
        words = reply.text.split(" ")
        audio = WORD * len(words) if reply.audio is None else reply.audio
        step = -(-len(audio) // (2 * len(words))) * 2
        for index, word in enumerate(words):
            pcm = audio[index * step : (index + 1) * step]
            self._server.audio += pcm
            await self.send({"serverContent": sound(pcm) | {"outputTranscription": {"text": " " * (index > 0) + word}}})
            if reply.fault in ("drop-midway", "stall-midway") and index == (len(words) - 1) // 2:
                return await self._fail(reply)
            await asyncio.sleep(reply.pace)
        self.history.append(("model", reply.text))
        await self.send({"serverContent": {"generationComplete": True}})
        await asyncio.sleep(len(audio) / 2 / RATE * self._server.playback)
        self._turn = None
        tokens = sum(len(text) for text in [*self.instruction, *(text for _, text in self.history)]) // 4
        await self.send({"serverContent": {"turnComplete": True}, "usageMetadata": {"totalTokenCount": tokens}})
        await self._offer_handle()

    async def _fail(self, reply):
        self.stalled = True
        if not (reply.fault or "").startswith("stall"):
            await self.end(reply.close)

    def _as_call(self, result):
        """As a model would fill in the last function declared."""
        name, function = list(self.functions.items())[-1]
        arguments = list(function.get("parameters", {}).get("properties", {}))
        if arguments == ["json"]:
            return name, {"json": json.dumps(result)}
        return name, {"result": result} if arguments == ["result"] or not isinstance(result, dict) else result

    async def _call(self, calls):
        for name, args in calls:
            call_id = f"call-{time.monotonic_ns()}"
            self._calls[call_id] = answered = asyncio.Event()
            await self.send({"toolCall": {"functionCalls": [{"id": call_id, "name": name, "args": args}]}})
            await answered.wait()
        if calls:
            await asyncio.sleep(THINKING_SECONDS)
