"""The stated limits. Input past one is refused; docs/limits.md gives the reasons."""

MAX_WINDOW = 1_000
MAX_DOCUMENT_WINDOW = 10_000
MAX_SET_SIZE = 4
MAX_TOKEN_LENGTH = 1_000
MAX_SETS = 2_000_000
MAX_QUESTIONS = 1_000_000
MAX_VOCABULARY = 5_000_000
MAX_DIM = 2_000
