"""Questions about tables are computed, not guessed: the model writes a short query, and plain Python runs it."""
