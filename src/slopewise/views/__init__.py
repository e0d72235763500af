"""Results arranged as text, JSON, figures and pages. No statistics and no thresholds here."""
