"""The page for labelling, and its routes."""
