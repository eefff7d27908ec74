"""What the commands print."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hepatex.core.errors import unknown
from hepatex.recipes import FEATURE_SETS, RECIPES, find_feature_set, find_recipe

if TYPE_CHECKING:
    import pandas as pd

    from hepatex.api.check import Checked
    from hepatex.api.run import Study
    from hepatex.io.layout import Draft

MOST_REMARKS = 20
HEADLINE = {
    "AUC": ("case", "auc"),
    "AUC per patient": ("patient", "auc"),
    "Balanced accuracy": ("case", "balanced_accuracy"),
}


def print_study(study: "Study") -> None:
    print_list("Left out", study.left_out)
    rows = []
    shown = study.scores[study.scores.role.isin(["recipe", "clinical"])]
    for (model, validation), scores in shown.groupby(["model", "validation"], sort=False):
        found = scores.set_index(["level", "measure"])
        cells = [
            "{value:.3f} ({low:.3f} to {high:.3f})".format(**found.loc[key])
            for key in HEADLINE.values()
        ]
        rows.append([model if validation == "folds" else f"{model}, {validation}", *cells])
    print(f"\nHeld-out scores with 95% intervals{', on simulated data' * study.simulated}")
    _print_table([["", *HEADLINE], *rows])
    print_list("Reasons for doubt", study.doubts)
    print(f"\nReport: {study.report}")


def print_check(checked: "Checked") -> None:
    _print_table([list(checked.counts), *checked.counts.astype(str).to_numpy().tolist()])
    print_list("Duplicates, which a study keeps on one side of every split", checked.duplicates)
    print_list("Remarks", checked.remarks)
    print_list("To put right before a study", checked.before_a_study)
    if not checked.problems:
        print("\nEvery row can be read.")
    if checked.page is not None:
        print(f"\nOverlays: {checked.page}")


def print_draft(draft: "Draft", out: Path) -> None:
    print_list("Paired", draft.paired, most=MOST_REMARKS)
    print_list("Not paired", draft.unpaired)
    print(f"\nWrote {len(draft.frame)} rows to {out}.")
    for note in draft.notes:
        print(note)
    print(f"Next: hepatex check {out} --out overlays")


def write_and_tell(table: "pd.DataFrame", out: Path) -> None:
    from hepatex.io.tables import write_table

    write_table(table, out)
    print_list("Left out", table.attrs["left_out"])
    print_list("Remarks", table.attrs["remarks"], most=MOST_REMARKS)
    if "note" in table:
        noted = table.dropna(subset="note")
        print_list(
            "Notes", list(noted["case"] + ": " + noted["note"].astype(str)), most=MOST_REMARKS
        )
    print(f"Wrote {len(table)} {'row' if len(table) == 1 else 'rows'} to {out}")


def print_recipes() -> None:
    _print_table([[name, find_recipe(name).summary] for name in RECIPES])
    print(f"\nFeature sets for extract: {', '.join(FEATURE_SETS)}")
    print("For the settings of any of these: hepatex recipes NAME")


def print_settings(name: str) -> None:
    from hepatex.core.settings import explain_settings

    if name not in RECIPES | FEATURE_SETS:
        raise unknown("recipe or feature set", name, RECIPES | FEATURE_SETS)
    kind = find_recipe(name) if name in RECIPES else find_feature_set(name)
    print(f"{name}: {getattr(kind, 'summary', 'a feature set for extract')}\n")
    settings = explain_settings(kind.Settings())
    print("Settings and their defaults, for --set:" if settings else "It has no settings.")
    for key, default, purpose in settings:
        print(f"  {key}={default}\n{textwrap.indent(textwrap.fill(purpose, 90), ' ' * 6)}")


def print_list(title: str, items: Sequence[Any], *, most: int | None = None) -> None:
    if items:
        print(f"\n{title}:", *(f"- {item}" for item in items[:most]), sep="\n")
    if most is not None and len(items) > most:
        print(f"- and {len(items) - most} more")


def _print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("   ".join(map(str.ljust, row, widths)).rstrip())
