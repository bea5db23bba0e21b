"""Measurements, run by scripts/benchmark. Each is bounded, on its own broker."""
