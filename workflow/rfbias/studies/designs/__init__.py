"""Simulated data, in which it is known which variables truly matter."""
