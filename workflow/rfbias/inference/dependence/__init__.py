"""Signs that rows depend on each other: copies, subjects, or a series."""
