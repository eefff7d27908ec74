"""Feature values as the DataFrames that the public functions return."""

from functools import lru_cache
from typing import TYPE_CHECKING

from hepatex.core.arrays import Floats

if TYPE_CHECKING:
    import pandas as pd


def feature_table(values: Floats, names: tuple[str, ...]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(values, columns=_header(names).view(), copy=False)


@lru_cache
def _header(names: tuple[str, ...]) -> "pd.Index":
    """Building this takes as long as measuring a small region."""
    import pandas as pd

    return pd.Index(names)
