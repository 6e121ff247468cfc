"""Calling code that takes or gives data frames: a user's, in Python or R, or a library's."""
