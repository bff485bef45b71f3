"""Keeps projects in sync: the store, the queue and the schedule."""
