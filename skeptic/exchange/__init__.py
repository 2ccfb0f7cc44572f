"""Signed signals between peers, each with a proof that the receiver judges for itself."""
