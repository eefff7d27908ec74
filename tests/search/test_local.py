import numpy as np
import pytest

from hepatex.search.local import axis_search
from hepatex.search.objective import Found


def refine(objective):
    origin = np.zeros(2)
    value = objective(origin[None])[0]
    start = Found(origin, value, np.array([value]))
    return axis_search(objective, start, (-2, -2), (2, 2), step=0.1, reach=2)


@pytest.mark.parametrize(("top", "expected"), [((1.3, -0.7), (1.3, -0.7)), ((5, -5), (2, -2))])
def test_climbs_to_the_top_or_to_the_wall(top, expected):
    found = refine(lambda points: -np.square(points - top).sum(axis=1))
    np.testing.assert_allclose(found.position, expected)
    assert (np.diff(found.history) >= 0).all()
    assert found.history[-1] == found.value


def test_stays_put_on_a_plateau_and_tries_the_axes_in_order():
    moved = []

    def flat(points):
        moved.append(points.any(axis=0).tolist())
        return np.zeros(len(points))

    assert not refine(flat).position.any()
    assert moved[1:] == [[True, False], [False, True]]
