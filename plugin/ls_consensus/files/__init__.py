"""Reads exports and tables, and writes results to files."""
