"""Layer 3: the files that users bring and take away. No Spark."""
