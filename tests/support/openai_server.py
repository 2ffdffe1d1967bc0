"""An OpenAI-compatible server on loopback that says what it is told to."""

import json
from contextlib import contextmanager
from types import SimpleNamespace

from tests.support.folder_server import Files, serve

DONE = "data: [DONE]\n\n"


def chunk(content=None, finish=None, **delta):
    choice = {"delta": {"content": content, **delta}, "finish_reason": finish}
    return f"data: {json.dumps({'choices': [choice]}, ensure_ascii=False)}\n\n"


def says(*pieces):
    return "".join(map(chunk, pieces)) + chunk(finish="stop") + DONE


def calls(*fragments):
    return "".join(chunk(tool_calls=[each]) for each in fragments) + chunk(finish="tool_calls") + DONE


@contextmanager
def openai_server(*replies, pages=None):
    """A reply or page is a body, or a status and a body. The last reply repeats. Gives `.url`, `.asked` and `.keys`."""
    seen = SimpleNamespace(asked=[], keys=[])
    pages = {"/v1/models": {"data": [{"id": "only"}]}} | (pages or {})

    class Handler(Files):
        def do_GET(self):
            self.answer(pages.get(self.path, (404, "Not found")))

        def do_POST(self):
            seen.keys.append(self.headers["Authorization"])
            seen.asked.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.answer(replies[min(len(seen.asked), len(replies)) - 1])

        def answer(self, reply):
            status, body = reply if isinstance(reply, tuple) else (200, reply)
            self.send_response(status)
            self.end_headers()
            self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    with serve(".", Handler) as address:
        seen.url = f"{address}/v1"
        yield seen
