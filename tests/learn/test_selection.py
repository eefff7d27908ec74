import numpy as np
import pandas as pd
import pytest
import sklearn
from fitness_twin import lookalike_table, planted_table
from sklearn.base import clone
from sklearn.model_selection import GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from hepatex import PNN, FuzzyKNN, GeneticSelector, HierarchicalFusion, InputError, SwarmSelector
from hepatex.core.plain import flatten, rebuild
from hepatex.learn.scaling import RangeScaler

BRIEF = [GeneticSelector(6, 3, random_state=0), SwarmSelector(6, 15, random_state=0)]
BRIEF.append(HierarchicalFusion(selector=BRIEF[0]))


@parametrize_with_checks(BRIEF)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "selector",
    [
        GeneticSelector(),
        SwarmSelector(),
        SwarmSelector(equations="paper"),
        HierarchicalFusion([range(20), range(20, 40)]),
    ],
    ids=repr,
)
def test_planted_columns_are_found(selector, seed):
    fitted = clone(selector).set_params(random_state=seed).fit(*planted_table(seed))
    assert fitted.get_support(indices=True).tolist() == [3, 17, 31]


def test_leaving_out_only_the_row_recognises_patients():
    table = lookalike_table(0)
    assert GeneticSelector(10, 2, leave_out="row", random_state=0).fit(*table).accuracy_ > 0.95
    assert GeneticSelector(10, 2, random_state=0).fit(*table).accuracy_ < 0.8


@pytest.mark.parametrize("classifier", [FuzzyKNN(), PNN()], ids=repr)
@pytest.mark.parametrize("selector", BRIEF, ids=lambda selector: type(selector).__name__)
def test_patients_are_routed_through_a_pipeline(selector, classifier):
    X, y, patients = lookalike_table(1)
    names = np.char.add("p", patients.astype(str))
    with sklearn.config_context(enable_metadata_routing=True, transform_output="pandas"):
        result = cross_validate(
            make_pipeline(selector, RangeScaler(), classifier),
            pd.DataFrame(X).add_prefix("x"),
            y,
            cv=GroupKFold(2),
            params={"groups": names},
            return_estimator=True,
            return_indices=True,
            error_score="raise",
        )
    train, routed = result["indices"]["train"][0], result["estimator"][0][0]
    direct = clone(selector).fit(X[train], y[train], patients[train])
    ungrouped = clone(selector).fit(X[train], y[train])
    assert np.array_equal(routed.support_, direct.support_)
    assert not np.array_equal(routed.support_, ungrouped.support_)


@pytest.mark.parametrize("selector", BRIEF, ids=lambda selector: type(selector).__name__)
def test_row_order_and_saving_change_nothing(selector):
    X, y, patients = lookalike_table(2)
    order = np.random.default_rng(0).permutation(len(y))
    fitted, arrays = clone(selector).fit(X[order], y[order], patients[order]), []
    rebuilt = rebuild(flatten(fitted, arrays), arrays)
    assert np.array_equal(
        rebuilt.transform(X), clone(selector).fit_transform(X, y, groups=patients)
    )


def test_fusion_joins_tied_masks_and_then_keeps_one():
    X, y = planted_table(0, columns=6, planted=(0,))
    table = pd.DataFrame(X, columns=list("abcdef")).assign(c=X[:, 0], e=X[:, 0], f=X[:, 0])
    spaces = {"first": ["a", "b", "c"], "second": [3, 4]}
    fusion = HierarchicalFusion(spaces, GeneticSelector(30, 5), random_state=0).fit(table, y)
    assert fusion.joined_.tolist() == [0, 2, 4]
    assert fusion.get_feature_names_out().tolist() in (["a"], ["c"], ["e"])


def test_a_search_that_draws_only_the_empty_mask_still_selects():
    X, y = planted_table(0, columns=1, planted=(0,))
    assert all(SwarmSelector(1, 1, random_state=n).fit(X, y).support_.all() for n in range(8))


@pytest.mark.parametrize(
    ("selector", "message"),
    [
        (GeneticSelector(population=1), "population == 1, must be >= 2"),
        (GeneticSelector(leave_out="patients"), "Did you mean 'patient'"),
        (SwarmSelector(equations="papers"), "Did you mean 'paper'"),
        (HierarchicalFusion([[0], []]), "none of them empty"),
        (HierarchicalFusion([10, 30]), "a list of columns for each space"),
        (HierarchicalFusion([[0, 40]]), "from 0 to 39"),
        (HierarchicalFusion([np.ones(40, dtype=bool)]), "holds True"),
        (HierarchicalFusion([["age"]]), "Unknown column 'age'"),
        (HierarchicalFusion(selector=PNN()), "selector is a PNN"),
    ],
)
def test_bad_settings_are_named(selector, message):
    with pytest.raises(ValueError, match=message):
        selector.fit(*planted_table(0))


def test_one_patient_is_refused():
    X, y = planted_table(0)
    with pytest.raises(InputError, match="one patient"):
        GeneticSelector().fit(X, y, np.zeros(len(y)))
