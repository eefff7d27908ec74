"""An ensemble of SVMs on instances that inherit their bag's label."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from hepatex.core.arrays import Floats
from hepatex.learn.bags.classifier import BagVoter
from hepatex.learn.bags.data import Bags, LabelledBags
from hepatex.learn.svm.machine import SVM

MEMBER_SHARE = 0.7  # of the training instances


class WEMISVM(BagVoter, stored_as="wemisvm"):
    """Each member learns from its own draw of instances. Votes are averaged over the bag."""

    def __init__(
        self,
        members: int = 11,
        *,
        C: float = 10.0,
        gamma: float | str = "scale",
        positive: Any = None,
        max_instances: int = 2000,
        random_state: Any = None,
    ) -> None:
        self.members = members
        self.C = C
        self.gamma = gamma
        self.positive = positive
        self.max_instances = max_instances
        self.random_state = random_state

    def _fit(self, bags: LabelledBags) -> None:
        self._check_counts(members=1, max_instances=1)
        random = check_random_state(self.random_state)
        everything = np.arange(len(bags.instances))
        size = min(self.max_instances, round(MEMBER_SHARE * len(everything)))
        draws = (bags.sample_instances(everything, size, random) for _ in range(self.members))
        self.members_ = [
            SVM(self.C, self.gamma).fit(bags.instances[rows], bags.inherited[rows])
            for rows in draws
        ]

    def _scores(self, bags: Bags) -> Floats:
        ballots = np.eye(len(self.classes_))
        votes = np.sum([ballots[svm.predict(bags.instances)] for svm in self.members_], axis=0)
        return bags.mean(votes) / len(self.members_)
