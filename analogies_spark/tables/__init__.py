"""Layer 2: the tables, their schemas, and the ways to reach them."""
