"""Writes an outcome as files or downloads."""
