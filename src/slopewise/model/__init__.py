"""Encoding, mergeable summaries, the solve and its uncertainty. A model holds no rows."""
