"""Scores, intervals and checks on held-out predictions."""
