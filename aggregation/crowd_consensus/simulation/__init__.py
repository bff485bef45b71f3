"""Seeded simulated crowds with a known truth, for tests, benchmarks and demos."""
