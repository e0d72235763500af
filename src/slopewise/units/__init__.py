"""Unit labels, and conversions between them."""
