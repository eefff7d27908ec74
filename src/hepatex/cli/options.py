"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Cohort = Annotated[Path, Argument(metavar="COHORT", help="The sheet: CSV, TSV or xlsx.")]
TableOut = Annotated[Path, Option(metavar="FILE", help="The table to write: .csv, .tsv or .xlsx.")]
Assignments = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="A setting; `hepatex recipes NAME` lists them."),
]
Config = Annotated[Path | None, Option(metavar="FILE", help="Settings in TOML; --set wins.")]
Jobs = Annotated[int | None, Option(metavar="N", help="Cores to use.  [default: all]")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Work on a Dask cluster that shares the files.")
]
SkipBad = Annotated[bool, Option("--skip-bad", help="Leave out bad rows and list them.")]
Cache = Annotated[Path | None, Option(metavar="DIR", help="Keep finished work here.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace what is already there.")]
