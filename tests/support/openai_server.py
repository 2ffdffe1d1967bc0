"""An OpenAI-compatible server on loopback that says what it is told to."""

import json
import time
from contextlib import contextmanager, suppress
from types import SimpleNamespace
from urllib.parse import urlsplit

from aioverlay.engines.chat import Sampling
from tests.support.folder_server import Files, serve

DONE = "data: [DONE]\n\n"
HANG_UP = object()


def chunk(content=None, finish=None, **delta):
    choice = {"delta": {"content": content, **delta}, "finish_reason": finish}
    return f"data: {json.dumps({'choices': [choice]}, ensure_ascii=False)}\n\n"


def says(*pieces):
    return "".join(map(chunk, pieces)) + chunk(finish="stop") + DONE


def calls(*fragments):
    return "".join(chunk(tool_calls=[each]) for each in fragments) + chunk(finish="tool_calls") + DONE


def endless(text, pause=0):
    """A body that goes on until the client hangs up."""
    while True:
        yield text
        time.sleep(pause)


async def generated(model, question="Hello.", sampling=None, max_tokens=100, **options):
    """All that a ChatModel gives for a question, or for a list of messages."""
    messages = [{"role": "user", "content": question}] if isinstance(question, str) else question
    return [each async for each in model.generate(messages, sampling or Sampling(), max_tokens=max_tokens, **options)]


@contextmanager
def openai_server(*replies, pages=None, tls=None):
    """Gives `.url`, and records `.asked`, `.keys` and `.paths`. The last reply repeats, and `.pages` may be changed.

    A reply or a page is a body, `(status, body)`, `(status, body, headers)`, HANG_UP, or a function from the request's
    JSON to one of those. A body is text, JSON, or an iterator of text that is sent as it comes.
    """
    seen = SimpleNamespace(
        asked=[], keys=[], paths=[], pages={"/v1/models": {"data": [{"id": "only"}]}} | (pages or {})
    )

    class Handler(Files):
        def do_GET(self, request=None):
            seen.paths.append(self.path)
            page = seen.pages.get(self.path) or seen.pages.get(urlsplit(self.path).path, (404, "Not found"))
            self.answer(page, request)

        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if not urlsplit(self.path).path.endswith("/chat/completions"):
                return self.do_GET(request)
            seen.paths.append(self.path)
            seen.keys.append(self.headers["Authorization"])
            seen.asked.append(request)
            self.answer(replies[min(len(seen.asked), len(replies)) - 1], request)

        def answer(self, reply, request):
            reply = reply(request) if callable(reply) else reply
            if reply is HANG_UP:
                return
            status, body, headers = (*reply, {})[:3] if isinstance(reply, tuple) else (200, reply, {})
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            body = json.dumps(body) if isinstance(body, dict | list) else body
            with suppress(OSError):
                for piece in [body] if isinstance(body, str) else body:
                    self.wfile.write(piece.encode())

    with serve(".", Handler, tls) as address:
        seen.url = f"{address}/v1"
        yield seen
