"""The local page: a thin view over the same calls, sentences and figures as the command."""
