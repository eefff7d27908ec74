"""The recipes and feature sets by name. Each is imported when it is asked for."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hepatex.core.errors import unknown

if TYPE_CHECKING:
    from hepatex.core.description import Describer
    from hepatex.core.recipe import Recipe

RECIPES = {
    "ga-hff": "recipes.hff:GeneticFusionRecipe",
    "pso-hff": "recipes.hff:SwarmFusionRecipe",
    "iomil": "recipes.iomil:IomilRecipe",
    "fractal-gndpca": "recipes.fractal_gndpca:FractalRecipe",
    "texture": "recipes.texture:TextureRecipe",
    "lesion": "recipes.lesion:LesionRecipe",
    "radiomics": "recipes.radiomics:RadiomicsRecipe",
    "table": "recipes.table:TableRecipe",
}
FEATURE_SETS = {
    "hff": "features.fusion_set:FusionSet",
    "haralick": "features.fusion_set:HaralickSet",
    "intensity": "features.intensity:IntensitySet",
    "ibsi": "features.radiomics.extract:IbsiSet",
}


def find_recipe(name: str) -> "type[Recipe[Any]]":
    found: type[Recipe[Any]] = _find("recipe", name, RECIPES)
    return found


def find_feature_set(name: str) -> "type[Describer[Any]]":
    found: type[Describer[Any]] = _find("feature set", name, FEATURE_SETS)
    return found


def _find(kind: str, name: str, homes: dict[str, str]) -> Any:
    if str(name) not in homes:
        raise unknown(kind, str(name), homes)
    module, _, attribute = homes[name].partition(":")
    return getattr(import_module(f"hepatex.{module}"), attribute)
