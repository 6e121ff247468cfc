"""Simulation studies: from a config to its tables, figures and page."""
