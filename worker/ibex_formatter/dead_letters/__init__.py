"""What the dlq commands do on the broker: list, replay and purge dead letters."""
