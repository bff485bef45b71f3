"""Answers that are compared by similarity: spans, shapes, text, rankings and 3D structures."""
