"""How kernels are compiled, and the operations that Numba has no name for."""
