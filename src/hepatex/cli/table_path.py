"""Refusing, before the work, a table's path that would fail or destroy something."""

import os
from pathlib import Path

from hepatex.core.errors import InputError
from hepatex.io.sheet import read_cohort
from hepatex.io.tables import require_table_suffix
from hepatex.study.folder import belongs_to_a_study


def check_table_path(out: Path, *inputs: Path, may_be_a_sheet: bool = False) -> None:
    if out.is_dir():
        raise InputError(f"--out {out} is a folder; expected a file, such as {out / 'table.csv'}.")
    require_table_suffix(out)
    nearest = next(folder for folder in out.resolve().parents if folder.exists())
    if not nearest.is_dir() or not (out.is_char_device() or os.access(nearest, os.W_OK)):
        raise InputError(f"Cannot write to {nearest}. Choose another --out.")
    if not out.is_file():
        return
    if any(each.exists() and out.samefile(each) for each in inputs):
        raise InputError(f"--out {out} is also an input, and would be lost. Choose another name.")
    if belongs_to_a_study(out):
        raise InputError(f"--out {out} belongs to a finished study. Choose another name.")
    if not may_be_a_sheet and _is_a_cohort_sheet(out):
        raise InputError(f"--out {out} is a cohort sheet, and would be lost. Choose another name.")


def _is_a_cohort_sheet(path: Path) -> bool:
    """The tables that hepatex writes have no image column and always a case column."""
    try:
        cohort = read_cohort(path, require=())
    except InputError:
        return False
    return "image" in cohort.columns or ("label" in cohort.columns and "case" not in cohort.columns)
