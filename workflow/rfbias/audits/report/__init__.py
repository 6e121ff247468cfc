"""The page, figures and terminal summary of an audit."""
