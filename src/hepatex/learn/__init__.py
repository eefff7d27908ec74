"""Estimators. Everything learned across cases lives here."""
