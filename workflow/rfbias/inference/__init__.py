"""Tests, p-values and intervals."""
