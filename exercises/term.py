"""Change the seed for a new term. The hidden cases change, and nothing that students hold does."""

SEED = 1301
