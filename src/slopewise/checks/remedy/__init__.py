"""The one refit: the search for it, and what it shows about the fit."""
