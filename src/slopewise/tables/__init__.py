"""Files and frames as re-readable chunks, and one fold over them."""
