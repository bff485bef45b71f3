"""Consensus labels and annotator flags for Label Studio."""
