"""The audit of one table. Each stage gives named arrays with an entry per variable."""
