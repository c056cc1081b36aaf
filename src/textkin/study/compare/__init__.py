"""Compares methods and term scores across corpora."""
