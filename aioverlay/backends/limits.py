"""How many characters of a page, or of the conversation, each backend takes in its instruction."""

CONTEXT_CHARS = {"local": 3_000, "openai": 60_000, "gemini": 200_000}
