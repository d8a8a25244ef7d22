"""Word embeddings from exact co-occurrence counts, and the error terms of each analogy."""

from analogies_spark.errors import AnalogiesError

__version__ = "1.0.0"
__all__ = ["AnalogiesError", "__version__"]
