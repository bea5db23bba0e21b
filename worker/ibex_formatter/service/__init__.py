"""The worker. `main` runs the `supervisor`, whose `session` gives deliveries to the `consumer`."""
