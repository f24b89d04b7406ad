"""Real databases, real servers and a brute-force oracle, for tests and benchmarks."""
