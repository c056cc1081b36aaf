"""Finds which column of a table is what, and reads its texts, labels and times."""
