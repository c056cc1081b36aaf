"""The page on how a model's answers compare with the true labels."""
