"""Each variable's share of the variance explained."""
