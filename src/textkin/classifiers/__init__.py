"""Scores the classes of a text: the stacked ensemble, or one method alone."""
