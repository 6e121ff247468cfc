"""Other libraries' importances, written as any user's method is. Each has its own defaults."""
