"""A page's contacts as vCards: python contacts_to_vcard.py URL_OR_FILE > contacts.vcf

Code finds the email addresses and phone numbers, so none is made up. The model says whose each one is.
"""

import asyncio
import json
import os
import re
import sys

from aioverlay import AioverlayError, load_page
from aioverlay import language_model as lm

EMAIL = r"\w[\w.+'-]*@[\w-]+(?:\.[\w-]+)+"
PHONE = r"(?<![\w/.#=-])\+?(?:\((?=\d+\)))?\d(?:[ .()-]{0,2}\d){6,14}(?![\w/])"
NOT_PHONE = r"\d{4}-\d\d-\d\d.*|\d\d?[.-]\d\d?[.-]\d{4}|(19|20)\d\d ?- ?\d{4}|\d{5}-\d{4}|\d{7,9}|[\d.]{4,5} ?-.{4,6}"
NOT_AFTER = r"\b(fax|isbn|vat|iban|account|charity|company|registration)\b[^\n\d,;|]{0,12}$"
FILLER = r"(\W|\b(e-?mail|mail|(tele)?phone|tel|mobile|cell|direct|call|or|and|on|at|by|[a-z])\b)*"
NAME = {"type": "string", "pattern": r"^[^0-9+(@][^0-9@]{0,59}$"}
SCHEMA = {"type": "object", "properties": {"name": NAME}, "required": ["name"], "additionalProperties": False}


def question(text: str, detail: str) -> str:
    return f"{text}\n\nWhich person or office is reached at {detail}? Give the name as JSON."


SHOWN: list[lm.Message] = []
for before, detail, name in (
    ("Staff\n\nInes Duarte\nEditor\nEmail:", "ines@example.org", "Ines Duarte"),
    ("Front desk:", "555 0100 99", "Front desk"),
    ("For advertising, call Bo Lind on", "555 0100 22", "Bo Lind"),
):
    SHOWN.append({"role": "user", "content": question(f"{before} {detail}", detail)})
    SHOWN.append({"role": "assistant", "content": json.dumps({"name": name})})


def vcard(name: str, details: list[str]) -> str:
    name = re.sub(r"([\\;,])", r"\\\1", name)
    given, _, family = name.rpartition(" ")
    lines = ["BEGIN:VCARD", "VERSION:3.0", f"FN:{name}", f"N:{family};{given};;;"]
    lines += [f"{'EMAIL' if '@' in detail else 'TEL'}:{detail}" for detail in details]
    return "\r\n".join([*lines, "END:VCARD", ""])


async def main(source: str) -> str:
    page = await load_page(source)
    text = re.sub(r"[^\S\n]+", " ", page.text.replace("*", ""))
    owners: dict[str, str] = {}
    model = os.environ.get("AIOVERLAY_MODEL")
    async with await lm.create(model=model, initial_prompts=SHOWN, temperature=0, top_k=1) as primed:
        name, since = page.title, 0
        for found in re.finditer(f"{EMAIL}|{PHONE}", text):
            detail, before = found[0], text[max(since, found.start() - 300) : found.start()]
            since = found.end()
            if not re.fullmatch(FILLER, re.sub("(?i)fax", "", before), re.I):  # else it goes with the one before
                near = before.strip(" .,;|\n") + " " + detail + text[since : since + 60].partition("\n")[0]
                async with await primed.clone() as session:
                    name = json.loads(await session.prompt(question(near, detail), schema=SCHEMA))["name"].strip()
                name = name if name and name.lower() in near.lower() and name.isprintable() else page.title
            if "@" in detail or not (re.fullmatch(NOT_PHONE, detail) or re.search(NOT_AFTER, before, re.I)):
                owners.setdefault(detail, name)
    if not owners:
        raise AioverlayError("The page shows no email address or phone number.")
    names = dict.fromkeys(owners.values())
    return "".join(vcard(name, [detail for detail in owners if owners[detail] == name]) for name in names)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        sys.stdout.buffer.write(asyncio.run(main(sys.argv[1])).encode())
    except AioverlayError as error:
        sys.exit(f"Error: {error}")
