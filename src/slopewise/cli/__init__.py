"""The command: options in, the same few calls, and text or JSON out."""
