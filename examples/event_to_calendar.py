"""A page's event as a calendar file: python event_to_calendar.py URL_OR_FILE > event.ics

Code finds the dates and times that the page has, the model chooses among them, and code does the arithmetic.
"""

import asyncio
import json
import os
import re
import sys
import uuid
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from aioverlay import AioverlayError, load_page
from aioverlay import language_model as lm

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
MONTH = rf"(?:{'|'.join(MONTHS)})(?:r?uary|ch|il|e|y|ust|t|t?ember|o?ber)?\b\.?"
DAY, YEAR = r"\d\d?(?:st|nd|rd|th)?\b(?![:.]\d| ?[ap]\.?m\b)", r"(?:,? 20\d\d\b)?"
TO = r" ?(?:[-–—]|to|until|till|through|and) ?"
DATE = rf"\b(?:{DAY}(?: of)? {MONTH}|{MONTH} {DAY}){YEAR}"
DATES = rf"\b\d{{4}}-\d\d-\d\d|\b\d\d?[/.]\d\d?[/.]\d{{4}}|(?:\b{DAY}{TO}(?:\w+day,? )?)?{DATE}"
DATES += rf"(?:{TO}(?:\w+day,? )?(?:{DATE}|{DAY}{YEAR}))?"
TIME = r"\b(?:\d\d?(?:[:.]\d\d)? ?[ap]\.?m\b|\d\d?:\d\d|noon\b|midnight\b)"
TIMES = rf"(?:\b\d\d?(?:[:.]\d\d)?{TO})?{TIME}(?:\.?{TO}{TIME})?"
NOT_THE_DAY = r"\b(posted|published|updated|deadline|closes?|by|before|on sale)\b(\W+(on|is))?[^\w\n]*(\w+day\W+)?"
ZONES = {"E[SD]?T": "America/New_York", "C[SD]?T": "America/Chicago", "M[SD]?T": "America/Denver"}
ZONES |= {"P[SD]?T": "America/Los_Angeles", "UTC|GMT": "UTC", "BST": "Europe/London", "CES?T": "Europe/Paris"}


def days(text: str, today: date) -> tuple[date, date]:
    """The first and last day. Without a year, the next time that they come round."""
    numbers = [int(number) for number in re.findall(r"\d+", text)]
    if not (months := [MONTHS.index(name[:3].lower()) + 1 for name in re.findall(MONTH, text, re.I)]):
        a, b, c = numbers
        if "/" in text and a != b and max(a, b) <= 12:
            raise AioverlayError(f"The date {text} could be day first or month first.")
        return (only := date(a, b, c) if a > 31 else date(c, a, b) if b > 12 else date(c, b, a)), only
    of_month = [number for number in numbers if number <= 31]
    first, last = (months[0], of_month[0]), (months[-1], of_month[-1])
    year = numbers[-1] if numbers[-1] > 31 else today.year + (last < (today.month, today.day))
    return date(year - (first > last), *first), date(year, *last)


def clock(text: str) -> list[time]:
    """The start, and the end if there is one. In "7-9 pm" both are pm; in "11-1 pm" they are not."""
    text = text.lower().replace("noon", "12pm").replace("midnight", "12am")
    found = re.findall(r"(\d+)(?:[:.](\d\d))? ?(?:([ap])\.?m)?", text)
    times = []
    for hour, minute, half in found:
        half = half or found[-1][2]
        times.append(time(int(hour) % 12 + 12 * (half == "p") if half else int(hour) % 24, int(minute or 0)))
    if not found[0][2] and found[-1][2] and times[0] > times[-1]:
        times[0] = times[0].replace(hour=(times[0].hour + 12) % 24)
    return times


def calendar(title: str, place: str, first: date, last: date, times: list[time], zone: str = "") -> str:
    """Without a zone, times are local to whoever opens the file."""

    def stamp(moment: datetime) -> str:
        utc = moment.replace(tzinfo=ZoneInfo(zone)).astimezone(UTC) if zone else None
        return f"{utc:%Y%m%dT%H%M%SZ}" if utc else f"{moment:%Y%m%dT%H%M%S}"

    lines = [f"UID:{uuid.uuid4()}", f"DTSTAMP:{datetime.now(UTC):%Y%m%dT%H%M%SZ}"]
    if times and first == last:
        start, end = datetime.combine(first, times[0]), datetime.combine(first, times[-1])
        lines.append(f"DTSTART:{stamp(start)}")
        if end != start:
            lines.append(f"DTEND:{stamp(end + timedelta(end < start))}")
    else:
        lines += [f"DTSTART;VALUE=DATE:{first:%Y%m%d}", f"DTEND;VALUE=DATE:{last + timedelta(1):%Y%m%d}"]
    for name, value in (("SUMMARY", title), ("LOCATION", place)):
        lines.append(f"{name}:" + re.sub(r"([\\;,])", r"\\\1", " ".join(value.split())))
    lines = ["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//aioverlay//EN", "BEGIN:VEVENT", *lines, "END:VEVENT"]
    folded = ("\r\n ".join(re.findall(".{1,74}" if line.isascii() else ".{1,18}", line)) for line in lines)
    return "\r\n".join([*folded, "END:VCALENDAR", ""])


async def main(source: str) -> str:
    page = await load_page(source)
    text = re.sub(r"[^\S\n]+", " ", page.text.replace("*", ""))[:6000]
    if not (dates := re.findall(DATES, text, re.I)):
        raise AioverlayError("No date was found near the top of the page.")
    dates = re.findall(DATES, re.sub(f"{NOT_THE_DAY}(?:{DATES})", "|", text, flags=re.I), re.I) or dates
    times = re.findall(TIMES, re.sub(DATES, "|", text, flags=re.I), re.I)
    words = {"type": "string", "maxLength": 120}
    fields = {"event_name": words, "venue": words, "event_date": {"enum": list(dict.fromkeys(dates))}}
    fields |= {"start_time": {"enum": list(dict.fromkeys(times))}} if times else {}
    schema = {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}
    request = f"{text}\n\nGive this event's name, its venue, the date when it takes place and when it starts, as JSON."
    model = os.environ.get("AIOVERLAY_MODEL")
    async with await lm.create(model=model, temperature=0, top_k=1, max_prompt_tokens=4096) as session:
        event = json.loads(await session.prompt(request, schema=schema))
    on_page = set(re.findall(r"\w+", f"{page.title} {text}".lower()))
    title, place = (
        event[key] if set(re.findall(r"\w+", event[key].lower())) <= on_page else "" for key in ("event_name", "venue")
    )
    when, after = (clock(event["start_time"]), text.partition(event["start_time"])[2]) if times else ([], "")
    zone = next((zone for short, zone in ZONES.items() if re.match(rf"[. (]*({short})\b(?![+-]\d)", after)), "")
    return calendar(title or page.title, place, *days(event["event_date"], date.today()), when, zone)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        sys.stdout.buffer.write(asyncio.run(main(sys.argv[1])).encode())
    except (AioverlayError, ValueError) as error:
        sys.exit(f"Error: {error}")
