"""The demonstration studies, on simulated cohorts."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from hepatex.api.run import Study, run
from hepatex.core.errors import InputError, unknown
from hepatex.study.workshop import Progress

MARKER = ".hepatex-demo"


@dataclass(frozen=True)
class Demo:
    recipes: tuple[str, ...]
    severity: tuple[str, ...] = ()


DEMOS = {
    "ultrasound": Demo(("ga-hff", "texture"), ("normal", "cirrhosis", "hepatoma")),
    "slices": Demo(("lesion",)),
    "volumes": Demo(("fractal-gndpca",)),
}


def demo(kind: str, out: Path, *, overwrite: bool, jobs: int | None, progress: Progress) -> Study:
    """Simulate a cohort in `out/cohort` and study it in `out`."""
    if kind not in DEMOS:
        raise unknown("demo", kind, DEMOS)
    if (out / "cohort").exists() and not (out / "cohort" / MARKER).exists():
        raise InputError(f"{out / 'cohort'} is not a demo's own folder. Choose another --out.")
    if (out / "results.json").exists() and not overwrite:
        raise InputError(f"{out} already holds a study. Choose another --out, or use --overwrite.")
    (out / "cohort").mkdir(parents=True, exist_ok=True)
    (out / "cohort" / MARKER).touch()
    progress("Simulating a cohort", 0, 1)
    sheet = import_module(f"hepatex.simulate.{kind}").write_cohort(out / "cohort")
    progress("Simulating a cohort", 1, 1)

    recipes, severity = DEMOS[kind].recipes, DEMOS[kind].severity
    study = run(
        sheet, recipes, out, severity=severity, overwrite=overwrite, jobs=jobs, progress=progress
    )
    for model in study.models.values():
        if model.recipe.locates:
            model.predict(
                sheet, maps=out / "maps", cache=out / "cache", jobs=jobs, progress=progress
            )
    return study
