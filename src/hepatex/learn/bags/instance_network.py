"""One hidden layer that scores instances, trained on bag labels through log-sum-exp pooling."""

from dataclasses import dataclass

import numpy as np

from hepatex.core.arrays import Floats, Ints, Mask
from hepatex.core.plain import Plain
from hepatex.learn.bags.data import Bags

HIDDEN = 32
SHORTLIST = 32  # a bag is judged by this many of its instances, the highest
REFRESH = 25  # steps between new shortlists
BATCH = 32
RATE = 0.02
DECAY = 0.005
DROPOUT = 0.15  # the share of features hidden from each bag
HIDE_OPTIONAL = 0.15  # the share of bags that are shown without their optional features


class InstanceNetwork(Plain, stored_as="instance_network"):
    def __init__(self, features: int, outputs: int, random: np.random.RandomState) -> None:
        self.hidden_weights = random.normal(0, 0.1, (features, HIDDEN)).astype(np.float32)
        self.hidden_biases = np.zeros(HIDDEN, np.float32)
        self.output_weights = random.normal(0, 0.1, (HIDDEN, outputs)).astype(np.float32)
        self.output_biases = np.full(outputs, -np.log(SHORTLIST), np.float32)

    @property
    def parameters(self) -> tuple[Floats, ...]:
        return self.hidden_weights, self.hidden_biases, self.output_weights, self.output_biases

    def hidden(self, inputs: Floats) -> Floats:
        hidden = inputs @ self.hidden_weights
        hidden += self.hidden_biases
        return np.maximum(hidden, 0, out=hidden)

    def logits(self, inputs: Floats) -> Floats:
        return self.hidden(inputs) @ self.output_weights + self.output_biases

    def gradients(
        self, inputs: Floats, padding: Floats, labels: Ints, findings: Mask
    ) -> tuple[Floats, ...]:
        """Of mean cross-entropy plus weight decay, for (bags, instances, features) inputs."""
        flat = inputs.reshape(-1, inputs.shape[-1])
        hidden = self.hidden(flat)
        logits = (hidden @ self.output_weights + self.output_biases).reshape(*padding.shape, -1)
        odds = np.exp(np.minimum(logits + padding[..., None], 50), dtype=float) + 1e-30
        class_odds = np.ones((len(labels), len(findings)))
        class_odds[:, findings] = odds.sum(axis=1)
        errors = class_odds / class_odds.sum(axis=1, keepdims=True) - np.eye(len(findings))[labels]
        slopes = errors / class_odds / len(labels)
        at_output = (odds * slopes[:, None, findings]).reshape(len(flat), -1).astype(np.float32)
        at_hidden = np.dot(at_output, self.output_weights.T) * (hidden > 0)
        return (
            flat.T @ at_hidden + DECAY * self.hidden_weights,
            np.ones(len(flat), np.float32) @ at_hidden,
            hidden.T @ at_output + DECAY * self.output_weights,
            at_output.sum(axis=0),
        )


@dataclass(frozen=True, eq=False)
class Lessons:
    inputs: Bags  # the last feature is 1 where the `optional` ones before it are missing
    labels: Ints
    chances: Floats  # of drawing each bag
    findings: Mask  # the classes that have an output
    optional: int


def train_network(lessons: Lessons, draws: int, random: np.random.RandomState) -> InstanceNetwork:
    """Adam on small batches. The cost of a step depends on neither the cohort nor the bags."""
    bags = lessons.inputs
    features = bags.instances.shape[1]
    network = InstanceNetwork(features, int(lessons.findings.sum()), random)
    adam = _Adam(network.parameters)
    steps = draws // BATCH
    batches = random.choice(len(bags), (steps, BATCH), p=lessons.chances)
    rows, padding = _first_shortlist(bags, network)
    for step, batch in enumerate(batches):
        if step and step % REFRESH == 0 and bags.sizes.max() > SHORTLIST:
            rows, padding = shortlist(bags, network.logits(bags.instances))
        inputs = _with_gaps(bags.instances[rows[batch]], lessons.optional, random)
        labels = lessons.labels[batch]
        gradients = network.gradients(inputs, padding[batch], labels, lessons.findings)
        adam.step(gradients, RATE * (1 - step / steps))
    return network


def shortlist(bags: Bags, logits: Floats) -> tuple[Ints, Floats]:
    """(bags, places) rows of the highest instances; and 0, or -inf where a small bag ran out."""
    places = np.arange(min(SHORTLIST, bags.sizes.max()))
    order = np.arange(len(logits))
    for start, size in zip(bags.starts, bags.sizes, strict=True):
        if size > SHORTLIST:
            highest = np.argpartition(-logits[start : start + size].max(axis=1), SHORTLIST)
            order[start : start + size] = start + highest
    filled = places < bags.sizes[:, None]
    return order[bags.starts[:, None] + places * filled], np.where(filled, 0, -np.inf)


def _first_shortlist(bags: Bags, network: InstanceNetwork) -> tuple[Ints, Floats]:
    """An untrained network ranks at random, so the most unusual instances are sure of a place."""
    lengths = np.einsum("if,if->i", bags.instances, bags.instances)[:, None]
    unusual = lengths > np.quantile(lengths, 0.99)
    return shortlist(bags, np.where(unusual, np.inf, network.logits(bags.instances)))


def _with_gaps(inputs: Floats, optional: int, random: np.random.RandomState) -> Floats:
    """Hide features in place, so that no one of them comes to stand for a patient."""
    kept = random.random_sample((len(inputs), 1, inputs.shape[2])) >= DROPOUT
    factors = (kept / (1 - DROPOUT)).astype(np.float32)
    factors[..., -1] = 1
    if optional:
        hidden = random.random_sample(len(inputs)) < HIDE_OPTIONAL
        factors[hidden, :, -optional - 1 : -1] = 0
        inputs[hidden, :, -1] = 1
    inputs *= factors
    return inputs


class _Adam:
    def __init__(self, parameters: tuple[Floats, ...]) -> None:
        self._parameters = parameters
        self._means = [np.zeros_like(values) for values in parameters]
        self._squares = [np.zeros_like(values) for values in parameters]
        self._steps = 0

    def step(self, gradients: tuple[Floats, ...], rate: float) -> None:
        self._steps += 1
        rate *= (1 - 0.99**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        state = zip(self._parameters, self._means, self._squares, gradients, strict=True)
        for values, mean, square, gradient in state:
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            values -= rate * mean / (np.sqrt(square) + 1e-8)
