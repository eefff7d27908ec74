"""Bags of instances, checked and joined into one array."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from hepatex.core.arrays import Array, Floats, Ints
from hepatex.core.errors import InputError
from hepatex.learn.sampling import sample_rows

EXPECTED = "expected a list of bags, each a numeric array of shape (instances, features)"


@dataclass(frozen=True, eq=False)
class Bags:
    instances: Floats  # (instances of all bags, features)
    sizes: Ints

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def starts(self) -> Ints:
        """The row of each bag's first instance."""
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def owners(self) -> Ints:
        """The bag of each instance."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def mean(self, values: Array) -> Floats:
        """Each bag's mean of a value, or of a row of values, given for every instance."""
        means: Floats = (np.add.reduceat(values, self.starts, dtype=float).T / self.sizes).T
        return means

    def ranked(self, values: Array, ranks: Ints) -> Ints:
        """The row of the instance with the given rank in each bag, from 0 for the lowest value."""
        rows: Ints = np.lexsort((values, self.owners))[self.starts + ranks]
        return rows

    def highest(self, values: Array) -> Ints:
        return self.ranked(values, self.sizes - 1)

    def rows_of(self, bags: Ints) -> Ints:
        """The rows of these bags' instances. Bags are given in ascending order."""
        return np.flatnonzero(np.isin(self.owners, bags))


@dataclass(frozen=True, eq=False)
class LabelledBags(Bags):
    labels: Ints
    patients: Ints

    @cached_property
    def inherited(self) -> Ints:
        """Each instance's label, taken from its bag."""
        return self.labels[self.owners]

    def take(self, bags: Ints) -> "LabelledBags":
        instances = self.instances[self.rows_of(bags)]
        return LabelledBags(instances, self.sizes[bags], self.labels[bags], self.patients[bags])

    def sample_bags(self, max_instances: int, random_state: Any) -> "LabelledBags":
        """Whole bags from every class and patient, with about `max_instances` or fewer in all."""
        limit = len(self) * max_instances // len(self.instances)
        return self.take(sample_rows(self.labels, self.patients, limit, random_state))

    def sample_instances(self, rows: Ints, limit: int, random_state: Any) -> Ints:
        """At most `limit` of these rows, from every class and patient."""
        bags = self.owners[rows]
        return rows[sample_rows(self.labels[bags], self.patients[bags], limit, random_state)]


def check_bags(X: Any, features: int | None = None) -> Bags:
    """Raise InputError, naming the bag, unless all are finite tables of the same width."""
    if not isinstance(X, Iterable) or isinstance(X, str):
        raise InputError(f"X is a {type(X).__name__}; {EXPECTED}.")
    bags = [_check_bag(number, bag) for number, bag in enumerate(X)]
    if not bags:
        raise InputError(f"X holds no bags; {EXPECTED}.")
    width, source = (bags[0].shape[1], "bag 0") if features is None else (features, "training")
    for number, bag in enumerate(bags):
        if bag.shape[1] != width:
            raise InputError(
                f"Bag {number} has {bag.shape[1]} features; expected {width}, as in {source}."
            )
    return Bags(np.concatenate(bags), np.array([len(bag) for bag in bags]))


def _check_bag(number: int, bag: Any) -> Floats:
    try:
        instances = np.asarray(bag, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"Bag {number} is not a table of numbers; {EXPECTED}.") from error
    if not instances.size:
        raise InputError(f"Bag {number} is empty; expected an instance or more. Leave it out.")
    if instances.ndim != 2:
        raise InputError(
            f"Bag {number} has shape {instances.shape}; {EXPECTED}. "
            "Give a lone instance the shape (1, features)."
        )
    if not np.isfinite(instances).all():
        raise InputError(f"Bag {number} holds NaN or infinity. Impute or drop those instances.")
    return instances
