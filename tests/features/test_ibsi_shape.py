import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from scipy.spatial import ConvexHull
from scipy.spatial.distance import pdist, squareform
from skimage.measure import find_contours, marching_cubes, mesh_surface_area

from hepatex.features import ibsi

SPACING = np.array([2.5, 0.7, 1.1])


def blob(shape, seed, blur=2):
    random = np.random.default_rng(seed)
    field = gaussian_filter(random.normal(size=shape), blur, mode="constant")
    return random.normal(50, 10, shape), field >= np.quantile(field, 0.7)


def measure(image, mask, spacing, family="morph"):
    return ibsi(image, mask, spacing, families=[family]).iloc[0]


def mesh(mask):
    vertices, faces, _, _ = marching_cubes(np.pad(mask, 1).astype(float), 0.5001)
    return vertices.astype(float).round(3) * SPACING, faces


@pytest.mark.parametrize("seed", range(40))
def test_the_hull_matches_qhull(seed):
    shape = np.random.default_rng(seed).integers(1, 24, 3)
    image, mask = blob(shape, seed, blur=seed % 4)
    found, hull = measure(image, mask, SPACING), ConvexHull(mesh(mask)[0])
    assert found.morph_volume / found.morph_vol_dens_conv_hull == pytest.approx(hull.volume)
    assert found.morph_area_mesh / found.morph_area_dens_conv_hull == pytest.approx(hull.area)
    assert found.morph_diam == pytest.approx(pdist(hull.points[hull.vertices]).max())


@pytest.mark.parametrize("blur", [0, 2])
def test_the_mesh_matches_marching_cubes(blur):
    image, mask = blob((12, 19, 23), 0, blur)
    vertices, faces = mesh(mask)
    found = measure(image, mask, SPACING)
    assert found.morph_volume == pytest.approx(abs(np.linalg.det(vertices[faces]).sum()) / 6)
    assert found.morph_area_mesh == pytest.approx(mesh_surface_area(vertices, faces))


def test_one_voxel_is_an_octahedron():
    found = measure([[[4.0]]], None, (2, 2, 2))
    assert found.morph_volume == pytest.approx(4 / 3)
    assert found.morph_area_mesh == pytest.approx(4 * np.sqrt(3))
    assert found.morph_integ_int == pytest.approx(4 * 4 / 3)
    assert (found.morph_vol_approx, found.morph_diam, found.morph_pca_maj_axis) == (8, 2, 0)
    assert np.isnan([found.morph_pca_elongation, found.morph_vol_dens_aee]).all()


def test_axes_and_centres_match_numpy():
    image, mask = blob((8, 15, 19), 3)
    points = np.argwhere(mask) * SPACING
    found = measure(image, mask, SPACING)
    axes = 4 * np.sqrt(np.linalg.eigvalsh(np.cov(points.T)))[::-1]
    shift = points.mean(axis=0) - np.average(points, axis=0, weights=image[mask])
    assert found.filter(like="_axis").to_numpy() == pytest.approx(axes)
    assert found.morph_com == pytest.approx(np.linalg.norm(shift))
    box = np.ptp(points, axis=0) + SPACING
    assert found.morph_vol_dens_aabb == pytest.approx(found.morph_volume / box.prod())


@pytest.mark.parametrize("seed", range(12))
def test_an_outline_matches_marching_squares(seed):
    image, mask = blob(np.random.default_rng(seed).integers(1, 30, 2), seed, blur=seed % 3)
    contours = [line * SPACING[1:] for line in find_contours(np.pad(mask, 1), 0.5)]
    area = abs(sum(y[:-1] @ x[1:] - y[1:] @ x[:-1] for y, x in (line.T for line in contours))) / 2
    perimeter = sum(np.hypot(*np.diff(line, axis=0).T).sum() for line in contours)
    hull = ConvexHull(np.concatenate(contours))
    found = measure(image, mask, SPACING[1:])
    assert found.morph_area_2D == pytest.approx(area)
    assert found.morph_perimeter_2D == pytest.approx(perimeter)
    assert found.morph_area_dens_conv_hull_2D == pytest.approx(area / hull.volume)
    assert found.morph_perimeter_dens_conv_hull_2D == pytest.approx(perimeter / hull.area)
    assert found.morph_diam_2D == pytest.approx(pdist(hull.points).max())


@pytest.mark.parametrize("shape", [(5, 11, 14), (1, 2, 9), (17, 12), (1, 20)])
def test_autocorrelation_matches_the_sum_over_pairs(shape):
    image, mask = blob(shape, 1)
    image, spacing = gaussian_filter(image, 1), SPACING[-len(shape) :]
    weights = squareform(1 / pdist(np.argwhere(mask) * spacing))
    x = image[mask] - image[mask].mean()
    found = measure(image, mask, spacing, "moran")
    scale = weights.sum() * (x @ x)
    assert found.morph_moran_i == pytest.approx(len(x) * x @ weights @ x / scale, abs=1e-5)
    geary = (len(x) - 1) * (weights * (x[:, None] - x) ** 2).sum() / (2 * scale)
    assert found.morph_geary_c == pytest.approx(geary, abs=1e-5)


@pytest.mark.parametrize(("shape", "margin"), [((4, 9, 12), 0), ((3, 4, 5), 9), ((25, 40), 0)])
@pytest.mark.parametrize("holes", [False, True])
def test_peaks_match_the_mean_of_each_ball(shape, margin, holes):
    image, mask = blob(shape, 2)
    image, mask = np.pad(image.round(-1), margin, "reflect"), np.pad(mask, margin)
    if holes:
        image.flat[::7] = np.nan
    spacing, known = SPACING[-len(shape) :], ~np.isnan(image)
    places, values = np.argwhere(known) * spacing, image[known]
    balls = [np.linalg.norm(places - each, axis=1) <= 6.2035 for each in places[mask[known]]]
    means = np.array([values[ball].mean() for ball in balls])
    inside = values[mask[known]]
    found = measure(image, mask, spacing, "loc")
    assert found.loc_peak_glob == pytest.approx(means.max())
    assert found.loc_peak_loc == pytest.approx(means[inside == inside.max()].max())


@pytest.mark.parametrize("shape", [(6, 9, 12), (15, 20)])
def test_without_spacing_nothing_depends_on_a_made_up_size(shape):
    image, mask = blob(shape, 4)
    unknown = ibsi(image, mask, None).iloc[0]
    # Pixels are square, but slices could be any distance apart.
    one, other = (ibsi(image, mask, s[-len(shape) :]).iloc[0] for s in [(1, 1, 1), (5, 0.3, 0.3)])
    is_free = np.isclose(one, other, rtol=1e-5)
    assert list(unknown.notna()) == list(is_free)
    assert unknown[is_free].to_numpy() == pytest.approx(one[is_free].to_numpy())
