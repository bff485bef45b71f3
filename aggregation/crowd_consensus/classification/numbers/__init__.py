"""Answers that are numbers, or levels on a scale."""
