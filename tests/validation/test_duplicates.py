import io
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image as Pillow
from scipy.ndimage import gaussian_filter

from hepatex.core.cohort import Square
from hepatex.core.description import Needs
from hepatex.core.image import Image, Region
from hepatex.imaging.facts import note_facts
from hepatex.io.regions import read_regions
from hepatex.io.sheet import read_cohort
from hepatex.validation.duplicates import Duplicate, find_duplicates


def frame(seed):
    """Its own speckle, in a fan and beside a caption that every frame shares."""
    rows, columns = np.mgrid[:150, :200]
    speckle = gaussian_filter(np.random.default_rng(seed).normal(size=rows.shape), 1.5)
    pixels = (150 - rows / 2 + 90 * speckle) * (np.abs(columns - 100) < 20 + rows / 2)
    pixels[:12] = np.random.default_rng(0).integers(0, 2, (12, 200)) * 255
    return pixels.clip(0, 255).astype(np.uint8)


def facts(pixels, **region):
    return note_facts(Region(Image(pixels), **region))


def as_jpeg(pixels):
    buffer = io.BytesIO()
    Pillow.fromarray(pixels).save(buffer, "JPEG", quality=50)
    return np.asarray(Pillow.open(buffer))


def resized(pixels):
    return np.asarray(Pillow.fromarray(pixels).resize((128, 128)))


def brightened(pixels):
    return (pixels * 1.2 + 10).clip(0, 255).astype(np.uint8)


def test_the_same_pixels_in_another_type_are_exact_copies():
    pictures = [frame(1), frame(2), frame(1).astype(np.int16), frame(1).astype(float)]
    assert find_duplicates([facts(picture) for picture in pictures]) == [
        Duplicate(0, 2, exact=True, same_region=True),
        Duplicate(0, 3, exact=True, same_region=True),
    ]


@pytest.mark.parametrize(
    "change",
    [as_jpeg, resized, brightened, np.fliplr, np.flipud, np.rot90, lambda a: as_jpeg(resized(a.T))],
)
def test_a_changed_copy_is_found_among_frames_of_one_scanner(change):
    pictures = [*map(frame, range(1, 13)), change(frame(5))]
    assert find_duplicates([facts(picture) for picture in pictures]) == [
        Duplicate(4, 12, exact=False, same_region=True)
    ]


def test_other_regions_of_one_frame_are_linked_but_not_the_same():
    squares = [Square(70, 60), Square(90, 80), Square(90, 80)]
    assert find_duplicates([facts(frame(1), square=square) for square in squares]) == [
        Duplicate(0, 1, exact=True, same_region=False),
        Duplicate(1, 2, exact=True, same_region=True),
    ]
    pair = [facts(frame(1), square=squares[0]), facts(as_jpeg(frame(1)), square=squares[1])]
    assert find_duplicates(pair) == [Duplicate(0, 1, exact=False, same_region=False)]


def test_planes_of_one_volume_are_linked_but_never_in_conflict():
    volume = np.stack([frame(1), brightened(frame(1)), frame(2)])
    noted = [facts(volume.copy(), plane=plane) for plane in range(3)]
    assert find_duplicates(noted) == [
        Duplicate(0, 1, exact=True, same_region=False),
        Duplicate(0, 2, exact=True, same_region=False),
    ]


def test_blank_and_featureless_pictures_link_nobody():
    ramp = np.add.outer(np.arange(60), np.arange(80)).astype(np.uint8)
    box = np.pad(np.ones((20, 30), dtype=np.uint8), 20)
    flat = [np.zeros((60, 80)), np.full((60, 80), 7), np.full((60, 80), np.nan)]
    pictures = [*flat, *flat, ramp, ramp + 5, box, box * 9]
    assert find_duplicates([facts(picture) for picture in pictures]) == []
    assert find_duplicates([]) == []


@pytest.mark.parametrize("pattern", ["phantom", "stripes"])
def test_pictures_of_one_pattern_are_no_copies_but_a_copy_among_them_is(pattern):
    rows, columns = np.mgrid[:128, :160]
    liver, body = (np.hypot(rows - 64, columns - 70) < radius for radius in (25, 55))
    noise = np.random.default_rng(0).normal(0, 10, (6, 128, 160))
    if pattern == "phantom":
        pictures = list(np.where(liver, 100 + noise, np.where(body, 40, -1000)))
    else:
        pictures = list(50 * np.sin((rows + columns) / 3) + noise)
    noted = [facts(picture) for picture in [*pictures, pictures[2] * 2 + 5]]
    assert find_duplicates(noted) == [Duplicate(2, 6, exact=False, same_region=True)]


def test_a_large_cohort_needs_little_memory_and_links_nobody_by_chance():
    random, first = np.random.default_rng(0), facts(frame(1))
    noted = [
        replace(first, picture_hash=str(case), thumbnail=random.uniform(-1, 1, (14, 14)))
        for case in range(4000)
    ]
    tracemalloc.start()
    links = find_duplicates(noted)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert links == []
    assert peak < 4000**2 * 4 / 3  # a third of the whole matrix of likenesses


def linked_patients(sheet):
    cases = read_cohort(sheet).cases
    links = find_duplicates([note_facts(region) for region in read_regions(cases, Needs())])
    pairs = [{cases[link.first].patient, cases[link.second].patient} for link in links]
    return {patient for pair in pairs if len(pair) > 1 for patient in pair}


@pytest.mark.parametrize("sheet", ["lesion-us/cohort.csv", "liver-ct/slices.csv"])
def test_different_real_patients_are_not_linked(data, sheet):
    assert linked_patients(data / sheet) == set()


def test_real_copies_are_found(data):
    """The regions of p40 to p54 are all cut from one picture, some at the same place."""
    linked = linked_patients(data / "fatty-liver-us" / "cohort.csv")
    assert len(linked) >= 10
    assert min(linked) == "p40"
