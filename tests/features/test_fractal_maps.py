import numpy as np
import pytest
from fractal_twin import ndimage_maps
from scipy import ndimage

from hepatex import InputError
from hepatex.features.fractal_maps import fractal_maps
from hepatex.features.fractal_tensor import Texture, liver_tensor, slice_channels

TEXTURE = Texture(window=(-50, 205), blankets=4, box_height=1)


def disc(shape, radius):
    rows, columns = np.indices(shape)
    return np.hypot(rows - shape[0] / 2, columns - shape[1] / 2) < radius


def mean_dimensions(surface):
    levels = np.rint(surface).clip(0, 255)
    return fractal_maps(levels, np.ones(levels.shape, dtype=bool)).mean(axis=(1, 2))


@pytest.mark.parametrize("seed", range(12))
def test_the_maps_equal_their_ndimage_twin(seed):
    random = np.random.default_rng(seed)
    shape = random.integers(1, 50, 2)
    levels = random.integers(0, random.choice([4, 40, 256]), shape).astype(np.uint8)
    mask = random.random(shape) < random.choice([0.3, 0.9, 1])
    settings = {"blankets": int(random.integers(2, 33)), "box_height": int(random.integers(1, 9))}
    np.testing.assert_allclose(
        fractal_maps(levels, mask, **settings), ndimage_maps(levels, mask, **settings), atol=1e-4
    )


def test_a_checkerboard_gives_the_dimensions_worked_out_by_hand():
    levels = 255 * (np.indices((48, 40)).sum(axis=0) % 2)
    blanket, *boxes = fractal_maps(levels, np.ones(levels.shape, dtype=bool))[:, 24, 20]
    thickness = np.arange(1, 5)
    areas = (255 + 2 * thickness - 1) / (2 * thickness)
    assert blanket == pytest.approx(2 - np.polyfit(np.log(thickness), np.log(areas), 1)[0])
    assert boxes == pytest.approx([3, 3, 3])  # every box is filled


@pytest.mark.parametrize("level", [0, 127, 255])
def test_a_flat_region_has_dimension_two_whatever_lies_round_it(level):
    mask = disc((40, 56), 15)
    levels = np.where(mask, level, np.random.default_rng(0).integers(0, 256, mask.shape))
    maps = fractal_maps(levels, mask)
    assert (maps[:, mask] == 2).all()
    assert np.isnan(maps[:, ~mask]).all()


def test_the_maps_rise_with_the_strength_of_noise():
    noise = np.random.default_rng(0).standard_normal((48, 64))
    levels = range(120, 136)  # a count depends a little on where the boxes' floors lie
    dimensions = [
        np.mean([mean_dimensions(level + spread * noise) for level in levels], axis=0)
        for spread in (0, 2, 6, 30)
    ]
    assert (np.diff(dimensions, axis=0) > 0).all()


def test_the_maps_rise_as_a_brownian_surface_roughens():
    spectrum = np.fft.fft2(np.random.default_rng(0).standard_normal((128, 128)))
    frequency = np.hypot(*np.meshgrid(*[np.fft.fftfreq(128)] * 2)).clip(1 / 128)
    surfaces = [np.fft.ifft2(spectrum / frequency ** (h + 1)).real for h in (0.8, 0.5, 0.2, 0)]
    dimensions = [mean_dimensions(128 + 30 * surface / surface.std()) for surface in surfaces]
    assert (np.diff(dimensions, axis=0) > 0).all()


def test_texture_at_the_edge_reads_much_as_it_does_inside():
    mask = disc((160, 180), 70)
    edge = mask & ~ndimage.binary_erosion(mask, iterations=2)
    levels = np.rint(np.random.default_rng(0).normal(150, 12, mask.shape)) * mask
    masked, unmasked = fractal_maps(levels, mask), fractal_maps(levels, np.ones_like(mask))
    inside = masked[:, mask & ~edge].mean(axis=1)
    assert (abs(masked[:, edge].mean(axis=1) - inside) < [0.02, 0.16, 0.06, 0.03]).all()
    assert (abs(unmasked[:, edge].mean(axis=1) - inside) > 0.25).all()


def test_a_liver_that_blurs_into_fat_is_still_flat():
    mask = np.stack([disc((50, 60), radius) for radius in (12, 20, 2, 16)])
    pixels = ndimage.uniform_filter(np.where(mask, 103.0, -100.0), (1, 3, 3))
    tensor = liver_tensor(pixels, mask, (3, 20, 24), TEXTURE)
    np.testing.assert_allclose(tensor[1:], 2, atol=1e-5)
    assert tensor[0, 0, 0, 0] == 0
    assert tensor[0, 0, 10, 12] == pytest.approx(153 / 255)


def test_on_its_own_grid_the_tensor_holds_the_slices_maps():
    random = np.random.default_rng(0)
    pixels = random.normal(100, 15, (6, 30, 40)).astype(np.float32)
    mask = np.zeros(pixels.shape, dtype=bool)
    box = np.s_[1:4, 5:25, 3:37]
    mask[box] = True
    expected = np.stack(
        [slice_channels(*plane, TEXTURE) for plane in zip(pixels[box], mask[box], strict=True)], 1
    )
    means = np.nanmean(expected, axis=(1, 2, 3), keepdims=True)
    tensor = liver_tensor(pixels, mask, (3, 20, 34), TEXTURE)
    np.testing.assert_allclose(tensor, np.where(np.isnan(expected), means, expected), atol=1e-5)


@pytest.mark.parametrize("shape", [(1, 9, 12), (7, 40, 33), (90, 300, 200)])
def test_livers_of_any_size_land_on_the_same_place_of_the_grid(shape):
    across = (np.arange(shape[2]) + 0.5) / shape[2]
    pixels = np.broadcast_to(-50 + 255 * across, shape)
    grey = liver_tensor(pixels, np.ones(shape, dtype=bool), (4, 6, 8), TEXTURE)[0]
    expected = np.broadcast_to((np.arange(8) + 0.5) / 8, grey.shape)
    np.testing.assert_allclose(grey, expected, atol=0.025)


def test_padding_stays_out_of_the_liver():
    pixels = np.random.default_rng(0).normal(100, 15, (2, 30, 40))
    holed = np.ones(pixels.shape, dtype=bool)
    holed[:, 10:14, 8:20] = False
    np.testing.assert_array_equal(
        liver_tensor(np.where(holed, pixels, np.nan), holed, (2, 8, 8), TEXTURE),
        liver_tensor(pixels, holed, (2, 8, 8), TEXTURE),
    )


@pytest.mark.parametrize(
    ("value", "width", "message"), [(1124, 20, "median is 1124"), (100, 4, "nowhere 5 pixels wide")]
)
def test_a_liver_with_no_texture_to_measure_is_refused(value, width, message):
    mask = np.ones((3, 20, width), dtype=bool)
    with pytest.raises(InputError, match=message):
        liver_tensor(np.full(mask.shape, value), mask, (2, 8, 8), TEXTURE)
