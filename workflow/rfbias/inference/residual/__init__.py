"""The default tests: covariances of residuals, with a null that needs no random draw."""
