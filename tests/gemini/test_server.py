"""The loopback server is one that Google's own client can talk to, and is as strict as the service."""

import json
import ssl

import pytest
from google import genai
from google.genai import types
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosedError

from tests.support.fakes import silence, voice
from tests.support.gemini_server import PATH, GeminiServer, Reply


async def test_googles_client_holds_a_conversation(tls):
    async def reply(session):
        said, pcm = "", b""
        async for message in session.receive():
            for call in message.tool_call.function_calls if message.tool_call else []:
                await session.send_tool_response(
                    function_responses={"id": call.id, "name": call.name, "response": {"output": call.args["to"]}}
                )
            if message.server_content and message.server_content.output_transcription:
                said, pcm = said + message.server_content.output_transcription.text, pcm + message.data
        return said, pcm

    with GeminiServer(Reply("All done.", calls=[("scroll", {"to": "end"})]), key="k", ssl=tls.context) as server:
        options = {
            "base_url": f"https://127.0.0.1:{server.port}",
            "api_version": "v1beta",
            "async_client_args": {"ssl": ssl.create_default_context(cafile=tls.certificate), "proxy": None},
        }
        scroll = {"name": "scroll", "parameters": {"type": "object", "properties": {"to": {"type": "string"}}}}
        config = {
            "response_modalities": ["AUDIO"],
            "system_instruction": "Be brief.",
            "speech_config": {"voice_config": {"prebuilt_voice_config": {"voice_name": "Kore"}}},
            "tools": [{"function_declarations": [scroll]}],
            "session_resumption": {},
        }
        client = genai.Client(api_key="k", vertexai=False, http_options=options)
        async with client.aio.live.connect(model="gemini-3.8-live", config=config) as session:
            await session.send_client_content(turns={"role": "user", "parts": [{"text": "Scroll."}]})
            typed = await reply(session)
            for piece in [voice(1, mark=0xFF)] * 10 + [silence(1)] * 30:
                await session.send_realtime_input(audio=types.Blob(data=piece.pcm, mime_type="audio/pcm;rate=16000"))
            spoken = await reply(session)
    assert (typed[0], spoken[0]) == ("All done.", "You said: Hello there.")
    assert typed[1] + spoken[1] == server.audio
    assert server.tool_results == [("scroll", {"output": "end"})]
    assert server.connections[0].instruction == ["Be brief."]


@pytest.mark.parametrize(
    "frame",
    [
        {"realtimeInput": {"audio": {"mime": "audio/pcm"}}},
        {"realtimeInput": {"activityStart": {}}},
        {"clientContent": {"turns": [{"role": "system", "parts": [{"text": "New rules."}]}]}},
        {"clientContent": {}, "realtimeInput": {}},
        {"setup": {"model": "models/again"}},
    ],
)
async def test_a_wrong_frame_closes_the_socket_with_1007(frame):
    with GeminiServer(strict=False) as server:
        async with connect(server.url + PATH, proxy=None) as socket:
            await socket.send('{"setup": {"model": "models/m"}}')
            assert await socket.recv() == b'{"setupComplete": {}}'
            await socket.send(json.dumps(frame))
            with pytest.raises(ConnectionClosedError, match="received 1007"):
                await socket.recv()
