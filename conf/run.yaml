# analogies-spark run --config conf/run.yaml --input corpus/
# Any flag can stand here, and a flag overrides this file. Paths start from the working folder.

output: tables  # or s3a://bucket/tables, or catalog.schema
# questions: [questions-words.txt]

# These are the defaults.
tokenizer: words
min-count: 5
max-vocabulary: 1000000
window: 10
weighting: harmonic
smoothing: 0.5
dim: 300
