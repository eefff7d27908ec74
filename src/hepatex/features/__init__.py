"""Descriptors of one region."""

from hepatex.core.lazy import lazy_names

__getattr__, __dir__, __all__ = lazy_names(
    __name__, {"hff": "fusion_set", "haralick": "fusion_set", "ibsi": "radiomics.extract"}
)
