"""What experiments are made of: probes, values, rows and walks."""
