"""The selection fitness written the slow, obvious way, and tables to try it on."""

import numpy as np


def slow_hits(table, labels, patients, mask):
    """9-NN hits with each row's patient left out. Both kinds of tie go to the lower label."""
    chosen, hits = table[:, mask], 0
    for row, label, patient in zip(chosen, labels, patients, strict=True):
        others = patients != patient
        distances = np.square(chosen[others] - row).sum(axis=1)
        voters = labels[others][np.lexsort((labels[others], distances))[:9]]
        hits += len(voters) > 0 and np.bincount(voters).argmax() == label
    return hits


def planted_table(seed, *, rows=120, columns=40, planted=(3, 17, 31)):
    """Noise, except that the label is the majority of the planted columns' signs."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, columns))
    X[:, planted] = random.choice([-1, 1], size=(rows, len(planted))) + 0.1 * X[:, planted]
    return X, (np.sign(X[:, planted]).sum(axis=1) > 0).astype(int)


def lookalike_table(seed, *, patients=30, each=6, columns=20):
    """Near-identical rows for each patient, and labels that have nothing to do with them."""
    random = np.random.default_rng(seed)
    groups = np.repeat(np.arange(patients), each)
    X = random.normal(size=(patients, columns))[groups]
    labels = random.permutation(patients) % 2
    return X + 0.01 * random.normal(size=X.shape), labels[groups], groups
