"""Computer-aided diagnosis of liver disease from ultrasound and CT."""

from hepatex.core.lazy import lazy_names

__version__ = "0.1.0"

__getattr__, __dir__, __all__ = lazy_names(
    __name__,
    {
        "run": "api.run",
        "extract": "api.extract",
        "check": "api.check",
        "load_model": "api.predict",
        "custom_recipe": "recipes.custom",
        "InputError": "core.errors",
        "GeneticSelector": "learn.fusion.selection",
        "SwarmSelector": "learn.fusion.selection",
        "HierarchicalFusion": "learn.fusion.hierarchy",
        "FuzzyKNN": "learn.neighbours",
        "PNN": "learn.pnn",
        "GNDPCA": "learn.fractal.gndpca",
        "DAGSVM": "learn.svm.dag",
        "AntColonySVM": "learn.svm.ant_colony",
        "IOMIL": "learn.bags.iomil",
        "CitationKNN": "learn.bags.citation_knn",
        "WEMISVM": "learn.bags.wemisvm",
        "MISVM": "learn.bags.misvm",
    },
    submodules=["features"],
)
