"""The figures and page of a simulation study."""
