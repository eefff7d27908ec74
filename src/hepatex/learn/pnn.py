"""The probabilistic neural network: a Parzen density for each class."""

from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils import check_scalar

from hepatex.core.arrays import Floats
from hepatex.learn.neighbours import DistanceClassifier


class PNN(DistanceClassifier, stored_as="pnn"):
    """Each class scores the mean of Gaussian kernels of width `sigma` on its training rows.

    Classes have equal priors, whatever their sizes.
    """

    def __init__(self, sigma: float = 0.05, random_state: Any = None) -> None:
        self.sigma = sigma
        self.random_state = random_state  # unused: nothing here is random

    def _check_settings(self) -> None:
        check_scalar(self.sigma, "sigma", Real, min_val=0, include_boundaries="neither")

    def _support(self, squared: Floats) -> Floats:
        # Shifted in log space, so that the nearest row's kernel is 1 and cannot underflow.
        log_kernels = (squared.min(axis=1, keepdims=True) - squared) / (2 * self.sigma**2)
        sizes = np.bincount(self.labels_)
        sums = np.add.reduceat(np.exp(log_kernels), sizes.cumsum() - sizes, axis=1)
        means: Floats = sums / sizes
        return means
