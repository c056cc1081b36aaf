"""Turns tables into files."""
