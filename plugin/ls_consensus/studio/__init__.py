"""Talks to Label Studio: reads a project, and publishes predictions and tabs."""
