"""RBF kernel PCA whose fitted state is arrays."""

from typing import Self

import numpy as np

from hepatex.core.arrays import Floats
from hepatex.learn.base import Estimator
from hepatex.learn.distances import rbf_kernel, squared_distances
from hepatex.learn.fractal.tensors import leading_eigenvectors

LEAST_EIGENVALUE = 1e-10


class KernelPCA(Estimator, stored_as="kernel_pca"):
    """Keeps up to `components`. The kernel's gamma is 1 over the mean squared distance."""

    def __init__(self, components: int) -> None:
        self.components = components

    def fit(self, X: Floats) -> Self:
        self.rows_ = X
        distances = squared_distances(X, X)
        self.gamma_ = 1 / (float(distances.mean()) or 1)
        gram = np.exp(-self.gamma_ * distances)
        self.centre_ = gram.mean(axis=0)
        centred = self._centred(gram)
        vectors = leading_eigenvectors(centred, min(self.components, len(X)))
        values = np.sum(vectors * (centred @ vectors), axis=0)
        self.weights_ = vectors / np.sqrt(np.where(values > LEAST_EIGENVALUE, values, np.inf))
        return self

    def transform(self, X: Floats) -> Floats:
        gram = rbf_kernel(X, self.rows_, self.gamma_)
        scores: Floats = self._centred(gram) @ self.weights_
        return scores

    def _centred(self, gram: Floats) -> Floats:
        shifted = gram - self.centre_
        centred: Floats = shifted - shifted.mean(axis=1, keepdims=True)
        return centred
