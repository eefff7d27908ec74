import random
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pytest
from msgspec import Meta

from hepatex import InputError
from hepatex.core.settings import build_settings, explain_settings, gather_settings, share_settings
from hepatex.recipes import FEATURE_SETS, RECIPES, find_feature_set, find_recipe

KINDS = {name: find_recipe(name).Settings for name in RECIPES} | {
    name: find_feature_set(name).Settings for name in FEATURE_SETS
}


@dataclass(frozen=True, kw_only=True)
class Example:
    count: Annotated[int, Meta(description="How many", ge=1)] = 3
    window: tuple[float, float] | None = None
    names: tuple[str, ...] = ()
    rate: float = 0.5
    tidy: bool = False


@pytest.mark.parametrize(
    ("key", "given", "expected"),
    [
        ("count", "7", 7),
        ("count", np.int64(7), 7),
        ("window", "-500,400", (-500, 400)),
        ("window", "[-500, 400]", (-500, 400)),
        ("window", [1, 2], (1, 2)),
        ("window", "none", None),
        ("names", "007", ("007",)),
        ("names", "a, b", ("a", "b")),
        ("rate", ".25", 0.25),
        ("tidy", "True", True),
    ],
)
def test_values_are_read_by_their_type(key, given, expected):
    assert getattr(build_settings(Example, {key: given}), key) == expected


@pytest.mark.parametrize(
    ("key", "given", "cause"),
    [
        ("count", "0", ">= 1"),
        ("count", "2.5", "int"),
        ("window", "1,2,3", "length 2"),
        ("rate", "nan", "rate cannot be 'nan'"),
        ("cuont", "2", "Did you mean 'count'"),
    ],
)
def test_bad_values_name_their_cause(key, given, cause):
    with pytest.raises(InputError, match=cause):
        build_settings(Example, {key: given})


def test_a_setting_reaches_every_recipe_that_has_it_unless_one_is_named(tmp_path):
    config = tmp_path / "settings.toml"
    config.write_text("k = 3\npopulation = 10\n[pso-hff]\nk = 5\nm = 2\n", encoding="utf-8-sig")
    kinds = {name: KINDS[name] for name in ("ga-hff", "pso-hff")}
    genetic, swarm = share_settings(kinds, gather_settings(config, ["m=4"])).values()
    assert (genetic.k, genetic.population, genetic.m) == (3, 10, 4)
    assert (swarm.k, swarm.m) == (5, 4)


@pytest.mark.parametrize("name", KINDS)
def test_listed_defaults_are_explained_and_can_be_typed_back(name):
    listed = explain_settings(KINDS[name]())
    assert all(purpose for _, _, purpose in listed)
    assert build_settings(KINDS[name], {key: value for key, value, _ in listed}) == KINDS[name]()


def test_fuzzed_settings_are_built_or_refused(tmp_path):
    chance = random.Random(0)
    pieces = [
        "0",
        "-1",
        "3",
        "1e999",
        "nan",
        ",",
        "=",
        "[",
        "]",
        '"',
        "none",
        "\0",
        "é",
        "9" * 400,
        ".",
    ]
    outcomes = set()
    for _ in range(1500):
        name = chance.choice(list(KINDS))
        key = chance.choice([key for key, _, _ in explain_settings(KINDS[name]())] + ["x", "a.b"])
        line = f"{key}={''.join(chance.choices(pieces, k=chance.randint(0, 4)))}"
        (tmp_path / "s.toml").write_text(line, encoding="utf-8")
        source = chance.choice([(None, [line]), (tmp_path / "s.toml", [])])
        try:
            share_settings({name: KINDS[name]}, gather_settings(*source))
            outcomes.add("built")
        except InputError:
            outcomes.add("refused")
    assert outcomes == {"built", "refused"}
