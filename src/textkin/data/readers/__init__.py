"""Turns files, folders and pipes into tables."""
