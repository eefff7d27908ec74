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
        "GeneticSelector": "learn.selection",
        "SwarmSelector": "learn.selection",
        "HierarchicalFusion": "learn.fusion",
        "FuzzyKNN": "learn.neighbours",
        "PNN": "learn.pnn",
        "GNDPCA": "learn.gndpca",
        "DAGSVM": "learn.dag_svm",
        "AntColonySVM": "learn.ant_colony_svm",
        "IOMIL": "learn.iomil",
        "CitationKNN": "learn.citation_knn",
        "WEMISVM": "learn.wemisvm",
        "MISVM": "learn.misvm",
    },
    submodules=["features"],
)
