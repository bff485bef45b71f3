"""Answers that are a class, a set of classes or a number."""
