"""How many results the readers keep in memory. Datasets repeat their questions and answers, and replies their words."""

CACHED_TEXTS = 2**16
CACHED_WORDS = 2**17
CACHED_SENTENCES = 64
"""A sentence is looked at several times while its reply is read, and seldom after that."""
