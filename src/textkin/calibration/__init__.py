"""Turns scores into confidence, a precision promise, and evidence of drift."""
