"""Sentences, search terms and spoken forms."""
