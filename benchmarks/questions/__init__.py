"""Model-labelled questions.

The held-out sets (held_out.jsonl, held_out_spoken.jsonl, jobs.jsonl and commands.jsonl) are described in
benchmarks/marks.py. So is languages.jsonl, whose pages are in languages_pages.tsv, and whose `kind` is the language.
Nothing may be tuned on them.
"""

from pathlib import Path

FOLDER = Path(__file__).parent
