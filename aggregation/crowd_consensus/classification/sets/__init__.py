"""Answers that are several labels, or paths in a tree of labels."""
