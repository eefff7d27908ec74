"""Optimisers over a plain objective."""
