"""A model and its findings in words: the frozen result."""
