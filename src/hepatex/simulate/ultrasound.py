"""Simulated B-mode frames of normal liver, cirrhosis and hepatoma.

Scatterers with random phases are blurred by a point-spread function; the envelope of their echo
is log-compressed. Disease changes how the scatterers are arranged. Each patient has a severity
and scanner settings of their own, so the classes overlap and brightness says nothing.
"""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image
from scipy import ndimage

from hepatex.core.arrays import Array, Floats
from hepatex.simulate.sheet import Row, write_sheet

CLASSES = ("normal", "cirrhosis", "hepatoma")
FRAMES_A_PATIENT = 3
SHAPE = (192, 224)  # depth, width
SIDE = 64
# The ranges from which each class draws its fibrosis: hepatoma mostly grows in a scarred liver.
_FIBROSIS = {"normal": (0.0, 0.45), "cirrhosis": (0.25, 1.0), "hepatoma": (0.2, 1.0)}


@dataclass(frozen=True, kw_only=True)
class Patient:
    fibrosis: float  # 0 to 1: the strength of the septa between regenerative nodules
    nodule_size: float  # pixels
    patchiness: float  # decibels of smooth variation in any liver
    mosaic: float | None  # decibels between a tumour's lobules; None without a tumour
    beam: tuple[float, float]  # the point-spread function's axial and lateral sigma, in pixels
    attenuation: float  # decibels over the frame's depth that the gain curve fails to make up
    focal_gain: float  # decibels by which the middle depths are too bright, or too dark
    dynamic_range: float  # decibels from black to white
    brightness: float  # the grey level of average liver


def write_cohort(folder: str | PathLike[str], *, patients: int = 20, seed: int = 0) -> Path:
    """Write frames and a sheet for `patients` patients a class, and return the sheet's path."""
    folder = Path(folder)
    (folder / "frames").mkdir(parents=True, exist_ok=True)
    rows: list[Row] = []
    for number in range(patients * len(CLASSES)):
        random = np.random.default_rng([seed, number])
        label, name = CLASSES[number % len(CLASSES)], f"sim{seed}-{number:03d}"
        patient = draw_patient(label, random)
        for view in range(FRAMES_A_PATIENT):
            case = f"{name}-{view}"
            y, x = random.integers(SIDE // 2, np.subtract(SHAPE, SIDE + SIDE // 2))
            frame = scan(patient, (y + SIDE // 2, x + SIDE // 2), random)
            image = f"frames/{case}.png"
            Image.fromarray(frame).save(folder / image, compress_level=1)
            row: Row = {"case": case, "patient": name, "label": label, "image": image}
            rows.append(row | {"roi_x": x, "roi_y": y})
    return write_sheet(folder, rows)


def draw_patient(label: str, random: Generator) -> Patient:
    return Patient(
        fibrosis=random.uniform(*_FIBROSIS[label]),
        nodule_size=random.uniform(9, 15),
        patchiness=random.uniform(0.3, 1.8),
        mosaic=random.uniform(1.0, 4.0) if label == "hepatoma" else None,
        beam=(random.uniform(0.75, 0.9), random.uniform(1.3, 1.7)),
        attenuation=random.uniform(-3, 8),
        focal_gain=random.uniform(-3, 3),
        dynamic_range=random.uniform(57, 61),
        brightness=random.uniform(90, 135),
    )


def scan(patient: Patient, centre: tuple[int, int], random: Generator) -> Array:
    """One 8-bit frame. A tumour, if there is one, lies around the (row, column) `centre`."""
    power = _liver(patient, centre, random)
    if patient.mosaic is not None:
        power = _with_tumour(power, patient.mosaic, centre, random)
    depth = np.linspace(-0.5, 0.5, SHAPE[0])[:, None]
    gain = patient.focal_gain * np.cos(2 * np.pi * depth) - patient.attenuation * depth
    decibels = 10 * np.log10(echo_power(power, patient.beam, random)) + gain
    grey = patient.brightness + (decibels - np.median(decibels)) * 255 / patient.dynamic_range
    frame: Array = np.clip(np.rint(grey), 0, 255).astype(np.uint8)
    return frame


def echo_power(power: Floats, beam: tuple[float, float], random: Generator) -> Floats:
    """The squared envelope of the echo from scatterers with the given mean power a pixel."""
    scatterers = random.poisson(2.0, power.shape)
    in_phase_and_quadrature = np.sqrt(power * scatterers) * random.normal(size=(2, *power.shape))
    echo = ndimage.gaussian_filter(in_phase_and_quadrature, (0, *beam))
    squared: Floats = np.sum(echo**2, axis=0)
    return squared


def _liver(patient: Patient, centre: tuple[int, int], random: Generator) -> Floats:
    """Backscattered power: diffuse tissue, fibrous septa, and vessels clear of the region."""
    nodules = _cells(patient.nodule_size, random)
    septa = ndimage.morphological_gradient(nodules, size=2) > 0
    power: Floats = 1 + 20 * patient.fibrosis * septa * random.exponential(size=SHAPE)
    power *= 10 ** (patient.patchiness * _smooth_noise(5, random) / 10) / power.mean()
    for place in random.uniform(0, SHAPE, (3, 2)):
        if np.abs(place - centre).max() > 0.75 * SIDE:
            reach = _distance(place) / random.uniform(4, 9)
            power *= np.select([reach < 1, reach < 1.25], [0.01, 4], 1)
    return power


def _with_tumour(
    liver: Floats, mosaic: float, centre: tuple[int, int], random: Generator
) -> Floats:
    """A mass of lobules that differ in brightness, inside a dark halo."""
    lobules = _cells(random.uniform(14, 22), random)
    decibels = random.normal(-1, mosaic, lobules.max() + 1)
    # The root leaves only a trace of the liver's septa inside the mass.
    tumour = np.sqrt(liver) / np.sqrt(liver).mean() * 10 ** (decibels[lobules] / 10)
    reach = _distance(centre) / random.uniform(46, 56) + 0.04 * _smooth_noise(10, random)
    power: Floats = np.select([reach < 1, reach < 1.1], [tumour, 0.25 * liver], liver)
    return power


def _cells(size: float, random: Generator) -> Array:
    """A number for each pixel's Voronoi cell; cells are about `size` pixels across."""
    gaps = random.random(SHAPE) > size**-2
    nearest = ndimage.distance_transform_edt(gaps, return_distances=False, return_indices=True)
    numbers: Array = np.cumsum(~gaps).reshape(SHAPE)[tuple(nearest)]
    return numbers


def _smooth_noise(sigma: float, random: Generator) -> Floats:
    noise = ndimage.gaussian_filter(random.normal(size=SHAPE), sigma, mode="wrap")
    standard: Floats = (noise - noise.mean()) / noise.std()
    return standard


def _distance(centre: Array | tuple[int, int]) -> Floats:
    rows, columns = np.indices(SHAPE, sparse=True)
    distance: Floats = np.hypot(rows - centre[0], columns - centre[1])
    return distance
