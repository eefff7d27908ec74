"""Every claim of docs/pyradiomics.md, against PyRadiomics itself."""

import re
from pathlib import Path

import numpy as np
import pytest
import SimpleITK
from scipy.ndimage import gaussian_filter

from hepatex.features import ibsi

PAGE = Path(__file__).parents[2] / "docs" / "pyradiomics.md"
SPACING = (2.5, 0.7, 0.9)
RANDOM = np.random.default_rng(0)
FIELD = gaussian_filter(RANDOM.normal(size=(14, 30, 36)), 4, mode="constant")
MASK = np.quantile(FIELD, 0.75) < FIELD
IMAGE = np.maximum((300 * gaussian_filter(RANDOM.normal(size=MASK.shape), 0.8)).round() + 60, -50)


def names():
    """{PyRadiomics' name: (ours, whether it is starred)}."""
    return {
        f"{section.split()[0]}_{theirs}": (ours, bool(star))
        for section in PAGE.read_text("utf-8").split("### ")[1:]
        for theirs, ours, star in re.findall(r"\| `(\w+)` \| `(\w+)`( \*)? \|", section)
    }


def pyradiomics(image, mask, **settings):
    extractor = pytest.importorskip("radiomics.featureextractor").RadiomicsFeatureExtractor(
        additionalInfo=False, **settings
    )
    if image.ndim == 2:
        extractor.enableFeaturesByName(shape2D=[])
    pair = [SimpleITK.GetImageFromArray(array) for array in (image, mask.astype(np.uint8))]
    for each in pair:
        each.SetSpacing(SPACING[::-1][: image.ndim])
    found = extractor.execute(*pair)
    return {name.removeprefix("original_"): float(np.real(found[name])) for name in found}


def differences(theirs, ours, in_place_of_3d="_3D"):
    tags = {name: tag.replace("_3D", in_place_of_3d) for name, (tag, _) in names().items()}
    shared = tags.keys() & theirs.keys()
    return {name for name in shared if ours[tags[name]] != pytest.approx(theirs[name], rel=1e-7)}


def starred(theirs):
    return {name for name, (_, star) in names().items() if star and name in theirs}


def test_the_page_names_real_columns():
    columns = {*ibsi(IMAGE, MASK).columns, *ibsi(IMAGE[7], MASK[7]).columns}
    assert len(names()) == 111
    assert {tag for tag, _ in names().values()} <= columns


@pytest.mark.parametrize(
    ("their_settings", "settings"),
    [
        ({"binWidth": 25}, {"bin_width": 25}),
        ({"binCount": 32}, {"bins": 32}),
        ({"resegmentRange": [0, 140], "resegmentShape": False}, {"range": (0, 140)}),
    ],
)
def test_a_volume(their_settings, settings):
    theirs = pyradiomics(IMAGE, MASK, **their_settings)
    ours = ibsi(IMAGE, MASK, SPACING, **settings).iloc[0]
    assert differences(theirs, ours) == starred(theirs)
    assert len(theirs.keys() - names().keys()) == 5
    assert theirs["firstorder_Kurtosis"] - 3 == pytest.approx(ours.stat_kurt)
    assert theirs["firstorder_TotalEnergy"] == pytest.approx(ours.stat_energy * np.prod(SPACING))
    factor = np.sqrt(MASK.sum() / (MASK.sum() - 1))
    assert theirs["shape_MajorAxisLength"] * factor == pytest.approx(ours.morph_pca_maj_axis)


def test_a_picture():
    theirs = pyradiomics(IMAGE[7], MASK[7])
    ours = ibsi(IMAGE[7], MASK[7], SPACING[1:]).iloc[0]
    assert differences(theirs, ours, "_2D") == starred(theirs)


def test_slice_by_slice():
    theirs = pyradiomics(IMAGE, MASK, force2D=True)
    ours = ibsi(IMAGE, MASK, SPACING, dimensions=2, aggregations="all").iloc[0]
    assert differences(theirs, ours, "_2_5D") == starred(theirs)


@pytest.mark.parametrize(
    ("image", "mask", "their_settings", "settings", "feature"),
    [
        (IMAGE + 7, MASK, {}, {}, "glcm_Contrast"),
        (IMAGE, MASK & (RANDOM.random(MASK.shape) < 0.97), {}, {}, "shape_SurfaceArea"),
        (
            IMAGE,
            MASK,
            {"resampledPixelSpacing": [2, 2, 2], "interpolator": "sitkLinear"},
            {"spacing": 2},
            "firstorder_Mean",
        ),
    ],
)
def test_small_differences(image, mask, their_settings, settings, feature):
    theirs = pyradiomics(image, mask, **their_settings)[feature]
    ours = ibsi(image, mask, SPACING, **settings).iloc[0][names()[feature][0]]
    assert 1e-6 < abs(ours / theirs - 1) < 0.05
