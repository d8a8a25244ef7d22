"""PMI as a join of counts with margins."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F


def pmi(counts: DataFrame, margins: DataFrame) -> DataFrame:
    """PMI(w, c) = log p(c | w) / p(c). The margins are broadcast, so the counts keep their order."""
    words = margins.select("word_id", "word", "margin")
    contexts = margins.select(
        F.col("word_id").alias("context_id"), F.col("word").alias("context"), "probability"
    )
    joined = counts.join(F.broadcast(words), "word_id", "left").join(
        F.broadcast(contexts), "context_id", "left"
    )
    p_context_given_word = F.col("count") / F.col("margin")
    return joined.select(
        "word_id",
        "context_id",
        "word",
        "context",
        "count",
        F.log(p_context_given_word / F.col("probability")).alias("pmi"),
    )
