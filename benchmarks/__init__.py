"""Measurements. Run `python -m benchmarks --help` in a checkout; see docs/benchmarks.md."""
