"""Tensor PCA and the model that `fractal-gndpca` builds on it."""
