"""What the doctor command checks on the broker."""
