"""A model's two files, and the migration of older formats."""
