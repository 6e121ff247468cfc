"""The search for what ties rows together, where the user has not said."""
