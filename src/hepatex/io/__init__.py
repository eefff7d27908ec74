"""File formats and the cohort sheet."""
