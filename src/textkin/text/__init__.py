"""Text to tokens, to n-gram counts, to weighted vectors."""
