"""Keys, atomic files, ownership of a folder, and the formats of results."""
