"""Sort text into your own categories, with evidence and a precision promise."""
