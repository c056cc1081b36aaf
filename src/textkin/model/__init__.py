"""Folds, fusion, confidence, evidence and the model file."""
