"""Layer 3: the mathematics and the compiled kernels. NumPy and Arrow in and out, no Spark."""
