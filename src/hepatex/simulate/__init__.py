"""Simulated cohorts for the demo and the tests."""
