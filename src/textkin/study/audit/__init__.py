"""Finds wrong labels and overlapping classes."""
