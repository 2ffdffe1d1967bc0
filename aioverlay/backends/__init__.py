"""The ApiSessions."""
