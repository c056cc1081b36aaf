"""Turns texts into embeddings, with a sentence encoder in ONNX form."""
