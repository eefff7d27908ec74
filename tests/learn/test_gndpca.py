import tracemalloc

import numpy as np
import pytest
from sklearn import decomposition
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from tensorly.decomposition import partial_tucker

from hepatex import DAGSVM, GNDPCA, InputError
from hepatex.core.plain import flatten, rebuild
from hepatex.learn.fractal.kernel_pca import KernelPCA
from hepatex.learn.fractal.reconstruction import (
    HeldOutReconstruction,
    core_compression,
    normalised_correlation,
)


def correlated(shape, seed=0):
    tensors = np.random.default_rng(seed).standard_normal(shape)
    for axis in range(1, len(shape)):
        tensors += 0.3 * tensors.cumsum(axis=axis)
    return tensors + 5


class Lazy:
    """Makes each tensor when it is asked for, and counts how often."""

    def __init__(self, count, shape):
        self.count, self.shape, self.reads = count, shape, 0

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        self.reads += 1
        return np.random.default_rng(index).random(self.shape, dtype=np.float32)


@parametrize_with_checks([GNDPCA(1)])
def test_scikit_learn_accepts_it(estimator, check):
    check(estimator)


def test_at_order_one_it_is_pca():
    rows, new = correlated((40, 9)), correlated((5, 9), seed=1)
    ours, pca = GNDPCA((3,)).fit(rows), decomposition.PCA(3).fit(rows)
    np.testing.assert_allclose(ours.transform(new), pca.transform(new), atol=1e-9)
    assert ours.energies_[-1] == pytest.approx(pca.explained_variance_ratio_.sum())


@pytest.mark.parametrize("sweeps", [0, 1, 2])
@pytest.mark.parametrize(
    ("shape", "ranks"),
    [((9, 7), (3, 2)), ((9, 7, 6), (4, 3, 2)), ((3, 6, 5, 4), (None, 2, 3, 2))],
)
def test_it_captures_the_energy_that_tensorly_does(shape, ranks, sweeps):
    tensors = correlated((12, *shape))
    centred = tensors - tensors.mean(axis=0)
    modes = [mode + 1 for mode, rank in enumerate(ranks) if rank]
    (core, _), _ = partial_tucker(centred, [r for r in ranks if r], modes, n_iter_max=sweeps, tol=0)
    model = GNDPCA(ranks, sweeps).fit(tensors)
    assert model.cores(tensors).shape == core.shape
    assert np.sum(model.transform(tensors) ** 2) == pytest.approx(np.sum(core**2), rel=1e-9)
    assert model.energies_[-1] == pytest.approx(np.sum(core**2) / np.sum(centred**2), rel=1e-9)


@pytest.mark.parametrize("seed", range(15))
def test_no_sweep_loses_energy_and_full_rank_is_exact(seed):
    random = np.random.default_rng(seed)
    shape = random.integers(1, 7, 1 + seed % 5)
    tensors, new = random.standard_normal((6, *shape)), random.standard_normal((2, *shape))
    ranks = random.integers(1, shape + 1)
    models = [GNDPCA(ranks, sweeps).fit(tensors) for sweeps in range(4)]
    errors = [np.sum((m.inverse_transform(m.transform(tensors)) - tensors) ** 2) for m in models]
    assert (np.diff(errors) < 1e-9).all()
    total = len(tensors) * tensors.var(axis=0).sum()
    np.testing.assert_allclose(models[-1].energies_, 1 - np.array(errors) / total)
    full = GNDPCA(shape).fit(tensors)
    np.testing.assert_allclose(full.inverse_transform(full.cores(new)), new, atol=1e-10)


def test_the_result_is_the_same_for_any_order_or_container_of_tensors():
    tensors = np.rint(100 * correlated((10, 8, 7, 5)))
    expected = GNDPCA((3, 3, 2)).fit_transform(tensors)
    for same in tensors[::-1], list(tensors), np.asfortranarray(tensors), tensors.astype(np.int16):
        np.testing.assert_allclose(
            GNDPCA((3, 3, 2)).fit(same).transform(tensors), expected, atol=0.1
        )


def test_a_lazy_sequence_is_never_held_whole():
    lazy = Lazy(40, (64, 64, 72))
    tracemalloc.start()
    model = GNDPCA((4, 4, 2), sweeps=1).fit(lazy)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * lazy[0].nbytes
    whole = GNDPCA((4, 4, 2), sweeps=1).fit(np.array([lazy[index] for index in range(40)]))
    np.testing.assert_allclose(model.energies_, whole.energies_)


@pytest.mark.parametrize(
    ("ranks", "message"),
    [
        ((2, 6), "Rank 6 does not fit mode 1 .* from 1 to 5"),
        ((0, 2), "Rank 0"),
        ((2.5, 2), "Rank 2.5"),
        ((2, 2, 2), "each of the 2 modes"),
        ((None, None), "a number for at least one"),
    ],
)
def test_bad_ranks_are_refused_before_any_work(ranks, message):
    lazy = Lazy(100, (4, 5))
    with pytest.raises(InputError, match=message):
        GNDPCA(ranks).fit(lazy)
    assert lazy.reads == 1


def test_bad_tensors_are_refused():
    model = GNDPCA(2).fit(correlated((5, 4, 3)))
    with pytest.raises(InputError, match=r"Tensor 1 has shape \(4, 5\); expected \(4, 3\)"):
        GNDPCA(2).fit([np.ones((4, 3)), np.ones((4, 5))])
    with pytest.raises(InputError, match=r"shape \(4, 1\)"):
        model.transform(np.ones((2, 4, 1)))
    with pytest.raises(InputError, match="NaN"):
        model.transform([np.full((4, 3), np.nan)])
    with pytest.raises(InputError, match="no tensors"):
        GNDPCA(2).fit([])
    with pytest.raises(InputError, match=r"expected \(2, 2\) or \(4,\)"):
        model.inverse_transform(np.ones((1, 5)))


def test_it_feeds_a_classifier_and_survives_saving():
    tensors, labels = correlated((30, 6, 5)), np.arange(30) % 3
    tensors += 10 * labels[:, None, None]
    pipeline = make_pipeline(GNDPCA((2, None)), DAGSVM()).fit(tensors[:21], labels[:21])
    assert pipeline.score(tensors[21:], labels[21:]) == 1
    arrays = []
    saved = rebuild(flatten(pipeline[0], arrays), arrays)
    np.testing.assert_array_equal(saved.transform(tensors), pipeline[0].transform(tensors))


def test_kernel_pca_agrees_with_scikit_learn():
    rows, new = correlated((25, 6)), correlated((4, 6), seed=1)
    ours = KernelPCA(5).fit(rows)
    theirs = decomposition.KernelPCA(5, kernel="rbf", gamma=ours.gamma_).fit(rows)
    np.testing.assert_allclose(ours.transform(new), theirs.transform(new), atol=1e-9)
    assert np.isfinite(KernelPCA(99).fit(np.ones((3, 2))).transform(np.zeros((1, 2)))).all()


def test_held_out_reconstructions_come_from_the_other_patients():
    volumes, patients = correlated((9, 4, 6, 5)), np.array([0, 0, 1, 2, 3, 4, 5, 6, 7])
    volumes[1], volumes[8] = volumes[0], volumes[7]
    rebuilder = HeldOutReconstruction(volumes, patients)
    flat = volumes.reshape(9, -1)
    pca = decomposition.PCA(5).fit(flat[2:])
    expected = pca.inverse_transform(pca.transform(flat[:1]))[0]
    np.testing.assert_allclose(rebuilder.by_flattened_pca(0).ravel(), expected)
    model = GNDPCA(2).fit(volumes[2:])
    small, full = rebuilder.by_gndpca(0, [(2, 2, 2), (4, 6, 5)], sweeps=2)
    np.testing.assert_allclose(small, model.inverse_transform(model.cores(volumes[:1]))[0])
    assert normalised_correlation(volumes[0], full) == pytest.approx(1)
    assert normalised_correlation(np.array([1, 0]), np.array([3, 4])) == pytest.approx(0.6)
    stored = model.cores(volumes[2:]).size + sum(b.size for b in model.bases_) + model.mean_.size
    assert core_compression((4, 6, 5), (2, 2, 2), 7) == pytest.approx(volumes[2:].size / stored)
