"""The articles that are about your topics: python filter_feed.py URL_OR_FILE TOPIC...

It reads RSS, Atom, or a list with one headline on each line.
"""

import asyncio
import json
import os
import re
import sys

from aioverlay import AioverlayError, Page, load_page
from aioverlay import language_model as lm

TASK = 'Say which of the topics the headline is about, or "none", and then give it your own tags.'
SAMPLES = [
    ("Violinist cancels her tour", ["cars", "music"], "music", "classical music, concerts"),
    ("Rents rise again in the capital", ["tennis", "medicine"], "none", "housing, economy"),
    ("Why your knees hurt after forty", ["health"], "health", "ageing, health"),
    ("Chess prodigy wins title", ["basketball", "cooking"], "none", "chess, games"),
    ("Battery plant to supply electric SUVs", ["films", "gardening", "cars"], "cars", "cars, industry"),
]


def question(headline: str, topics: list[str]) -> str:
    return f"Headline: {headline[:500]}\nTopics: {', '.join(topics)}, none"


def headlines(page: Page) -> list[str]:
    """A feed's entries come to us as second-level headings."""
    lines = re.findall(r"^## +(.+)", page.text, re.M) or re.findall(r"^(?!#)(?:[-*] |\d+\. )?(.+)", page.text, re.M)
    return [line.strip() for line in lines if line.strip()]


async def main(source: str, topics: list[str]) -> None:
    page = await load_page(source)
    links = {link.label: link.url for link in page.links}
    fields = {"topic": {"enum": [*topics, "none"]}, "tags": {"type": "string", "maxLength": 40}}
    schema = {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}
    shown: list[lm.Message] = [{"role": "system", "content": TASK}]
    for headline, offered, topic, tags in SAMPLES:
        shown.append({"role": "user", "content": question(headline, offered)})
        shown.append({"role": "assistant", "content": json.dumps({"topic": topic, "tags": tags})})
    model = os.environ.get("AIOVERLAY_MODEL")
    async with await lm.create(model=model, initial_prompts=shown, temperature=0, top_k=1) as primed:
        for headline in headlines(page):
            async with await primed.clone() as session:
                reply = json.loads(await session.prompt(question(headline, topics), schema=schema))
            said = f"{reply['topic']}, {reply['tags']}"  # a small model may say "none", and then tag it with a topic
            if topic := next((each for each in topics if re.search(rf"(?i)(?<!\w){re.escape(each)}(?!\w)", said)), ""):
                line = f"{topic}: {headline} {links.get(headline, '')}".strip()
                print("".join(filter(str.isprintable, line)), flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    try:
        asyncio.run(main(sys.argv[1], sys.argv[2:]))
    except AioverlayError as error:
        sys.exit(f"Error: {error}")
