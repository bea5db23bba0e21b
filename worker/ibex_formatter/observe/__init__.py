"""What operators see: logs, metrics, probes and traces. None of it holds a secret."""
