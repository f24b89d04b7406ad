"""The benchmarks. Run `python -m benchmarks --help` in a checkout, and see docs/benchmarks.md."""
