"""The objects that users hold: each result with its ways to be shown, saved and used."""
