"""Statistics over a study's importances."""
