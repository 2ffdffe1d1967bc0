"""Has the model fill the conversation's schema, under the checks of `extraction`."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from aioverlay.answering import extraction, honesty, prompts
from aioverlay.answering.material import Part
from aioverlay.answering.writer import Pieces, Reporter, Writer
from aioverlay.core.errors import AioverlayError
from aioverlay.engines.chat import Message


async def filled(writer: Writer, request: str, report: Reporter) -> Pieces:
    """A list may draw on all of a long input. Single values come from the passages that match the fields."""
    desk = writer.desk
    schema, documents = desk.context.schema or {}, desk.context.documents
    written = json.dumps(schema, ensure_ascii=False)
    if not documents:
        value = await _json(writer, desk.messages(f"{request}\n{prompts.AS_JSON} {written}", 0), schema)
    else:
        asked = f"{prompts.FROM_THE_TEXT} {prompts.AS_JSON} {written}\n{request}"
        verified = partial(_verified, writer, asked, extraction.relaxed(schema))
        if '"array"' in written and not desk.material.fits:
            value, parts = None, [Part(page.name, page.main_text) for page in desk.documents]
            for part in writer.reader(report).cut(parts, desk.piece):
                value = extraction.merged(value, await verified(partial(writer.alone, part=part), part.text), schema)
        else:
            lead = desk.material.lead_length
            excerpt = await desk.excerpt(f"{request} {' '.join(schema.get('properties', ()))}", lead)
            text = "\n".join(f"{page.title}\n{page.text}" for page in documents)
            value = await verified(partial(desk.messages, read=lead, parts=excerpt), text)
    yield json.dumps(extraction.settled(value, schema), ensure_ascii=False)


async def _verified(
    writer: Writer, request: str, schema: dict[str, Any], prompt: Callable[[str], list[Message]], text: str
) -> Any:
    async def is_absent(question: str) -> bool:
        return await writer.absence(prompt(question)) > honesty.UNSURE

    return await extraction.verified(await _json(writer, prompt(request), schema), schema, text, is_absent)


async def _json(writer: Writer, messages: list[Message], schema: dict[str, Any]) -> Any:
    written = "".join([piece async for piece in writer.reply(messages, schema=schema)])
    try:
        return json.loads(written, parse_constant=int)  # `int` refuses NaN and Infinity.
    except (ValueError, RecursionError):
        raise AioverlayError("The model's reply does not fit the schema: it is not JSON.") from None
