"""Choosing what to label next, and keeping what a person decided."""
