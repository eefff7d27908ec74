"""Hierarchical feature fusion: select within each space, join the subsets, and select again."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

from hepatex.core.arrays import Ints
from hepatex.core.errors import InputError, unknown
from hepatex.learn.base import draw_seed
from hepatex.learn.fusion.selection import GeneticSelector, SearchSelector, Selector

# The spaces of `hepatex.features.hff`, in the order of its columns.
PAPER_SPACE_SIZES = 52, 45, 45, 31, 62

Columns = Sequence[int] | Sequence[str]


class HierarchicalFusion(Selector, stored_as="hierarchical_fusion"):
    """Two levels of selection by copies of `selector`, a `GeneticSelector` by default.

    `spaces` is a list or dict of the columns in each space, by position or by name; other columns
    are never selected. By default a table of 235 columns has the five spaces of
    `hepatex.features.hff`, and any other table is one space. `random_state` seeds every search;
    if it is None, the selector's does.

    After `fit`, `space_selectors_` searched the columns in `spaces_`, and `final_selector_`
    searched those in `joined_`: the union of each space's best masks.
    """

    def __init__(
        self,
        spaces: Sequence[Columns] | Mapping[str, Columns] | None = None,
        selector: SearchSelector | None = None,
        *,
        random_state: Any = None,
    ) -> None:
        self.spaces = spaces
        self.selector = selector
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64)
        selector = GeneticSelector() if self.selector is None else self.selector
        if not isinstance(selector, SearchSelector):
            raise InputError(
                f"selector is a {type(selector).__name__}; "
                "expected a GeneticSelector or a SwarmSelector."
            )
        seed = selector.random_state if self.random_state is None else self.random_state
        random = check_random_state(seed)

        def select(columns: Ints) -> SearchSelector:
            search: SearchSelector = clone(selector)
            search.set_params(random_state=draw_seed(random))
            return search.fit(X[:, columns], y, groups)

        self.spaces_ = self._find_spaces()
        self.space_selectors_ = [select(space) for space in self.spaces_]
        searches = zip(self.spaces_, self.space_selectors_, strict=True)
        subsets = [space[search.tied_support_] for space, search in searches]
        self.joined_ = np.unique(np.concatenate(subsets))
        self.final_selector_ = select(self.joined_)
        chosen = self.joined_[self.final_selector_.support_]
        self.support_ = np.isin(np.arange(X.shape[1]), chosen)
        return self

    def _find_spaces(self) -> list[Ints]:
        if self.spaces is None:
            columns = np.arange(self.n_features_in_)
            if len(columns) == sum(PAPER_SPACE_SIZES):
                return np.split(columns, np.cumsum(PAPER_SPACE_SIZES[:-1]))
            return [columns]
        spaces = list(self.spaces.values() if isinstance(self.spaces, Mapping) else self.spaces)
        if not spaces or any(np.ndim(space) != 1 or len(space) == 0 for space in spaces):
            raise InputError(
                f"spaces is {self.spaces!r}; expected a list of columns for each space, none of "
                "them empty, such as [[0, 1, 2], [3, 4]]."
            )
        return [np.unique([self._position(column) for column in space]) for space in spaces]

    def _position(self, column: Any) -> int:
        if isinstance(column, str):
            names = list(getattr(self, "feature_names_in_", ()))
            if column not in names:
                raise unknown("column", column, names)
            return names.index(column)
        whole = isinstance(column, int | np.integer) and not isinstance(column, bool)
        if not whole or column not in range(self.n_features_in_):
            raise InputError(
                f"spaces holds {column}; expected a column's name, "
                f"or its position from 0 to {self.n_features_in_ - 1}."
            )
        return int(column)
