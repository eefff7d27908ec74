"""Citation-kNN (Wang and Zucker, ICML 2000)."""

from collections.abc import Iterator
from functools import reduce
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from hepatex.core.arrays import Floats
from hepatex.learn.bags.classifier import BagVoter
from hepatex.learn.bags.data import Bags, LabelledBags
from hepatex.learn.distances import row_blocks


class CitationKNN(BagVoter, stored_as="citation_knn"):
    """A bag's nearest bags vote, and so do the bags that would count it among their nearest.

    Bags are as far apart as their closest instances. Given `groups`, a training bag's nearest are
    sought among other patients: its own neighbouring slices would stop it from citing anyone new.
    """

    def __init__(
        self,
        references: int = 2,
        citers: int = 4,
        *,
        scale: bool = False,
        positive: Any = None,
        max_instances: int = 20_000,
        random_state: Any = 0,
    ) -> None:
        self.references = references
        self.citers = citers
        self.scale = scale
        self.positive = positive
        self.max_instances = max_instances
        self.random_state = random_state

    def _fit(self, bags: LabelledBags) -> None:
        self._check_counts(references=1, citers=0, max_instances=1)
        bags = bags.sample_bags(self.max_instances, self.random_state)
        self.instances_, self.sizes_, self.labels_ = bags.instances, bags.sizes, bags.labels
        # A bag cites whatever comes closer than this.
        self.radii_ = np.zeros(len(bags))
        if self.citers:
            rank = min(self.citers, len(bags)) - 1
            for bag, distances in enumerate(_bag_distances(bags, bags)):
                distances[bags.patients == bags.patients[bag]] = np.inf
                self.radii_[bag] = np.partition(distances, rank)[rank]

    def _scores(self, bags: Bags) -> Floats:
        votes = np.zeros((len(bags), len(self.classes_)))
        for bag, distances in enumerate(_bag_distances(bags, Bags(self.instances_, self.sizes_))):
            references = np.argsort(distances, stable=True)[: self.references]
            voters = np.concatenate([references, np.flatnonzero(distances < self.radii_)])
            votes[bag] = np.bincount(self.labels_[voters], minlength=votes.shape[1]) / len(voters)
        return votes


def _bag_distances(bags: Bags, others: Bags) -> Iterator[Floats]:
    """For each bag in turn, the squared distance to each of the others."""
    for bag in np.split(bags.instances, bags.starts[1:]):
        # By differences, not a matrix product, so that equal distances stay equal.
        blocks = (
            cdist(rows, others.instances, "sqeuclidean").min(axis=0)
            for rows in row_blocks(bag, others.instances)
        )
        yield np.minimum.reduceat(reduce(np.minimum, blocks), others.starts)
