from dataclasses import replace

import numpy as np
import pytest
from lesion_phantoms import liver_scan, lone_slice, middle_slice, picture
from scipy import ndimage

from hepatex.core.errors import InputError, NothingToScore
from hepatex.core.image import Image, Region
from hepatex.features import blobs
from hepatex.features.blob_measures import NEIGHBOUR_MEASURES
from hepatex.features.candidates import find_candidates
from hepatex.imaging.liver_planes import BLURS, STEP, Liver


def changed(region, pixels=None, mask=None):
    image = replace(region.image, pixels=region.image.pixels if pixels is None else pixels)
    return Region(image, region.whole_mask if mask is None else mask, region.plane)


def measures(region):
    return find_candidates(region).measures


def middle_plane(seed):
    scan, _ = liver_scan(seed, -40)
    return Liver(scan.image, scan.mask).plane(4)


def test_blurs_match_scipy():
    plane = middle_plane(0)
    for support, sigma in zip(plane.support, BLURS / STEP, strict=True):
        expected = ndimage.gaussian_filter(plane.tissue * 1.0, sigma, mode="constant")
        np.testing.assert_allclose(support[plane.mask], expected[plane.mask], atol=2e-3)


@pytest.mark.parametrize("seed", range(3))
def test_peaks_match_a_maximum_filter(seed):
    plane = middle_plane(seed)
    response = (plane.layers[:, 1:-2] - plane.layers[:, 3:]) * plane.tissue
    highest = ndimage.maximum_filter(response, (1, 1, 3, 3))
    expected = np.argwhere((response == highest) & (response >= blobs.FAINTEST))
    found = blobs.find_blobs(plane, np.ones(blobs.SCALES), count=10_000)
    points = zip(found.sides, found.scales, found.rows, found.columns, strict=True)
    assert sorted(points) == sorted(map(tuple, expected))


@pytest.mark.parametrize("seed", range(3))
def test_outlines_match_connected_components(seed):
    plane = middle_plane(seed)
    found = blobs.find_blobs(plane, np.ones(blobs.SCALES), count=14)
    outlines = blobs.outline(found, plane.layers, plane.tissue, np.zeros(len(found)))
    y, x = np.indices(plane.tissue.shape)
    for n, points in enumerate(np.split(outlines.points, outlines.starts[1:])):
        values = plane.layers[found.sides[n], max(found.scales[n] - 1, 0)]
        row, column = found.rows[n], found.columns[n]
        height = values[row, column]
        near = np.hypot(y - row, x - column) <= blobs.REACH * found.sigmas[n]
        allowed = (values >= (height + min(0, height / 2)) / 2) & plane.tissue & near
        allowed[row, column] = True
        parts = ndimage.label(allowed)[0]
        assert sorted(points.tolist()) == np.argwhere(parts == parts[row, column]).tolist()


@pytest.mark.parametrize("spacing", [(2.5, 1.4, 1.2), (0.9, 0.7, 0.6), (7.5, 2.0, 1.8)])
@pytest.mark.parametrize("contrast", [-40, 40])
def test_a_candidate_sits_on_the_lesion_at_any_spacing(spacing, contrast):
    scan, lesion = liver_scan(1, contrast, spacing)
    region = middle_slice(scan)
    centre = ndimage.center_of_mass(region.part_of(lesion))
    offsets = (find_candidates(region).centres - centre) * spacing[1:]
    assert np.hypot(*offsets.T).min() < 1


def test_a_tumour_of_two_fifths_of_the_liver_keeps_its_contrast():
    scan, _ = liver_scan(0)
    tumour = scan.mask & (np.arange(scan.pixels.shape[2]) < 47)
    assert 0.38 < tumour.sum() / scan.mask.sum() < 0.45
    liver = Liver(changed(scan, scan.pixels - 50 * tumour).image, scan.mask)
    assert np.median(liver.plane(1).fine[25:40, 10:28]) == pytest.approx(-50, abs=2)


def test_a_grown_mask_is_peeled_back_to_the_liver():
    scan, _ = liver_scan(0)
    grown = ndimage.binary_dilation(
        scan.mask, ndimage.generate_binary_structure(3, 1), iterations=3
    )
    plane = Liver(scan.image, grown).plane(0)
    left = np.s_[:, : plane.mask.shape[1] // 2]  # away from the fissure
    assert plane.contrast[left][plane.mask[left]].min() < -100
    assert plane.contrast[left][plane.tissue[left]].min() > -50


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_a_mirrored_scan_has_the_same_measures(axis):
    region = middle_slice(liver_scan(2, -40)[0])
    mirrored = changed(region, np.flip(region.image.pixels, axis), np.flip(region.whole_mask, axis))
    np.testing.assert_allclose(measures(mirrored), measures(region), atol=2e-3)


@pytest.mark.parametrize("outside", [-1000, 500, np.nan])
def test_nothing_outside_the_mask_matters(outside):
    region = middle_slice(liver_scan(3, -40, spacing=(1.5, 1.4, 1.2))[0])
    blanked = np.where(region.whole_mask, region.image.pixels, np.float32(outside))
    np.testing.assert_array_equal(measures(changed(region, blanked)), measures(region))


def test_grey_values_may_have_any_gain_and_offset():
    region = picture(liver_scan(3, -40)[0])
    rescaled = changed(region, region.pixels.astype(np.uint16) * 200 + 900)
    np.testing.assert_allclose(measures(rescaled), measures(region), atol=0.02)


def test_a_slice_does_not_depend_on_the_slices_described_before_it():
    scan, _ = liver_scan(4, -40)
    alone = measures(changed(middle_slice(scan)))
    for plane in (8, 0, 5):
        find_candidates(replace(scan, plane=plane))
    np.testing.assert_array_equal(measures(middle_slice(scan)), alone)


def test_a_mask_on_one_slice_makes_it_a_lone_slice():
    scan, _ = liver_scan(4, -40)
    mask = scan.mask & (np.arange(9) == 4)[:, None, None]
    lone = measures(lone_slice(scan))
    np.testing.assert_array_equal(measures(changed(middle_slice(scan), mask=mask)), lone)
    assert not lone[:, -NEIGHBOUR_MEASURES:].any()
    assert measures(middle_slice(scan)).shape == lone.shape


@pytest.mark.parametrize("seed", range(20))
def test_ragged_masks_give_finite_measures_or_a_reason(seed):
    random = np.random.default_rng(seed)
    shape = random.integers([1, 2, 2], [5, 50, 50])
    mask = ndimage.gaussian_filter(random.normal(size=shape), 3) > random.normal(0, 0.03)
    image = Image(random.normal(80, 30, shape), tuple(random.uniform(0.5, 4, 3)), "HU")
    try:
        found = find_candidates(Region(image, mask))
    except NothingToScore:
        assert not ndimage.binary_erosion(mask, np.ones((1, 21, 21))).any()
    else:
        assert np.isfinite(found.measures).all()
        assert found.paint(np.ones(len(found.measures))).shape == mask.shape


@pytest.mark.parametrize(
    ("side", "reason"), [(0, "no liver"), (1, "square millimetres"), (40, "empty bag")]
)
def test_nothing_to_score_says_why(side, reason):
    mask = np.zeros((50, 60), bool)
    mask[5 : 5 + side, 5 : 5 + side] = True
    with pytest.raises(NothingToScore, match=reason):
        find_candidates(Region(Image(np.full(mask.shape, 90.0), (1, 1), "HU"), mask))


def test_an_impossible_spacing_is_refused():
    region = lone_slice(liver_scan(0)[0])
    with pytest.raises(InputError, match="Correct the spacing"):
        find_candidates(replace(region, image=replace(region.image, spacing=(700, 700))))
