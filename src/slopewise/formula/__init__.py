"""Formula text to a typed term tree. Nothing here evaluates text as Python."""
