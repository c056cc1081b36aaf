"""Trains, predicts, explains and corrects."""
