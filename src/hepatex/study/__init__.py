"""Running a recipe on a cohort: workers, cache and saved models."""
