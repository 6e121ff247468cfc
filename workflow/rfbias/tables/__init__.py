"""Simulations and users' tables, as one in-memory data set."""
