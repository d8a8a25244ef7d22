"""Layer 2: Spark transformations, DataFrame in and DataFrame out."""
