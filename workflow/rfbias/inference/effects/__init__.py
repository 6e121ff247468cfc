"""Effects in the field's units: differences, and ratios of odds, rates or hazards."""
