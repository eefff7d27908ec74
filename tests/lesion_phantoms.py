"""Small simulated livers with a vessel, a fatty fissure and perhaps one lesion."""

import numpy as np

from hepatex.core.image import Image, Region

SPACING = (2.5, 1.4, 1.2)
FIELD = (22.5, 112, 132)  # millimetres


def liver_scan(seed, contrast=0, spacing=SPACING):
    """A whole scan as a region, and the lesion's mask. Its centre is in the middle slice."""
    random = np.random.default_rng(seed)
    counts = [round(length / step) for length, step in zip(FIELD, spacing, strict=True)]
    axes = [(np.arange(n) - (n - 1) / 2) * step for n, step in zip(counts, spacing, strict=True)]
    z, y, x = np.meshgrid(*axes, indexing="ij")
    liver = np.hypot(y / 46, x / 58) < 1
    level, radius = random.uniform(70, 130), random.uniform(6, 9)
    lesion_y, lesion_x, vessel_x, fissure_y = random.uniform([-18, -30, 12, -15], [18, -8, 24, 15])
    lesion = np.sqrt(z**2 + (y - lesion_y) ** 2 + (x - lesion_x) ** 2) < radius
    lesion &= contrast != 0
    pixels = np.where(liver, level, -100) + contrast * lesion
    pixels[(np.hypot(x - vessel_x, z) < 2.5) & (abs(y) < 30)] = level + 70
    pixels[(abs(y - fissure_y) < 2) & (x > 32)] = -90
    pixels += random.normal(0, 10, pixels.shape)
    return Region(Image(pixels.astype(np.float32), spacing, "HU"), liver), lesion


def middle_slice(scan):
    return Region(scan.image, scan.whole_mask, len(scan.pixels) // 2)


def lone_slice(scan):
    middle = middle_slice(scan)
    return Region(Image(middle.pixels, middle.spacing, "HU"), middle.mask)


def picture(scan):
    """The middle slice in a soft-tissue window, with 8 bits and no spacing."""
    middle = middle_slice(scan)
    grey = ((middle.pixels + 160) * 255 / 400).clip(0, 255).astype(np.uint8)
    return Region(Image(grey, bit_depth=8), middle.mask)
