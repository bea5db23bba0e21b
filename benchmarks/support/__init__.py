"""What the benchmarks share. No module here imports a benchmark."""
