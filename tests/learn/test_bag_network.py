import numpy as np
import pytest
from scipy.special import log_softmax, logsumexp
from sklearn.metrics import roc_auc_score

from hepatex.core.plain import flatten, rebuild
from hepatex.learn.bags.instance_network import DECAY, InstanceNetwork
from hepatex.learn.bags.network import BagNetwork


def planted(seed, count=60, sizes=(5, 20), classes=2):
    """Bags of noise. In a bag of class k above 0, the last instance stands out in feature k."""
    random = np.random.default_rng(seed)
    labels = np.arange(count) % classes
    bags = [random.normal(size=(random.integers(*sizes), 6)) for _ in labels]
    for bag, label in zip(bags, labels, strict=True):
        bag[-1, label] += 7 * (label > 0)
    return bags, labels


def quick(**options):
    return BagNetwork(rounds=1, passes=3, random_state=0, **options)


def test_gradients_match_finite_differences():
    random = np.random.RandomState(0)
    network = InstanceNetwork(4, 2, random)
    vars(network).update({name: value.astype(float) for name, value in vars(network).items()})
    inputs, labels = random.normal(size=(3, 5, 4)), np.arange(3)
    padding = np.where(np.arange(5) < np.c_[[5, 2, 4]], 0, -np.inf)

    def loss():
        pooled = logsumexp(network.logits(inputs) + padding[..., None], axis=1)
        logs = log_softmax(np.insert(pooled, 1, 0, axis=1), axis=1)
        squares = (network.hidden_weights**2).sum() + (network.output_weights**2).sum()
        return -np.trace(logs) / 3 + DECAY * squares / 2

    gradients = network.gradients(inputs, padding, labels, np.array([True, False, True]))
    for values, gradient in zip(network.parameters, gradients, strict=True):
        for index in np.ndindex(values.shape):
            before = loss()
            values[index] += 1e-7
            assert (loss() - before) / 1e-7 == pytest.approx(gradient[index], abs=1e-5)
            values[index] -= 1e-7


@pytest.mark.parametrize("sizes", [(1, 20), (100, 200)])
def test_it_finds_the_planted_instance(sizes):
    model = quick().fit(*planted(0, sizes=sizes))
    bags, labels = planted(1, sizes=sizes)
    assert roc_auc_score(labels, model.decision_function(bags)) > 0.97
    found = [model.instance_odds(bag).argmax() == len(bag) - 1 for bag in bags[1::2]]
    assert np.mean(found) > 0.9


def test_the_finding_may_be_the_first_class():
    bags, labels = planted(0)
    model = quick(positive=0).fit(bags, 1 - labels)
    assert np.mean(model.predict(planted(1)[0]) == 1 - labels) > 0.9


def test_several_findings_beside_a_background():
    model = quick(background=0).fit(*planted(0, 90, classes=3))
    bags, labels = planted(1, classes=3)
    assert np.mean(model.predict(bags) == labels) > 0.9
    assert model.out_of_fold_scores_.shape == (90, 3)


def test_out_of_fold_scores_know_nothing_of_the_patient():
    random = np.random.default_rng(0)
    patients = np.repeat(np.arange(60), 3)
    fingerprints, labels = random.normal(size=(60, 30)), patients % 2
    bags = [fingerprints[patient] + random.normal(0, 0.1, (4, 30)) for patient in patients]
    model = quick().fit(bags, labels, groups=patients)
    assert roc_auc_score(labels, model.decision_function(bags)) > 0.99
    assert roc_auc_score(labels, model.out_of_fold_scores_) < 0.7


def test_one_patient_trains_but_gives_no_out_of_fold_scores():
    bags, labels = planted(0)
    model = quick().fit(bags, labels, groups=np.zeros(60))
    assert np.isnan(model.out_of_fold_scores_).all()
    assert np.mean(model.predict(bags) == labels) > 0.9


def test_optional_features_that_training_never_had_are_ignored():
    bags, labels = planted(0)
    lacking = [bag * [1, 1, 1, 1, 0, 0] for bag in bags]
    model = quick(optional=2).fit(lacking, labels)
    np.testing.assert_array_equal(model.decision_function(bags), model.decision_function(lacking))


def test_joining_many_clear_bags_does_not_make_a_finding():
    model = quick().fit(*planted(0))
    clear = planted(1, 200)[0][::2]
    joined = model.decision_function([np.concatenate(clear)])
    assert joined < model.decision_function(clear).max()


def test_a_seed_and_a_saved_model_give_the_same_scores():
    bags, labels = planted(0)
    model, arrays = quick().fit(bags, labels), []
    restored = rebuild(flatten(model, arrays), arrays)
    for other in (restored, quick().fit(bags, labels)):
        np.testing.assert_array_equal(other.decision_function(bags), model.decision_function(bags))
