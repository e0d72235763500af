"""One file for each kind of finding; `diagnosis` runs them and `causes` lets them compete."""
