"""Real brokers and real worker processes, for the tests, the demo and the benchmarks."""
