"""`hepatex.load_model`: a saved model, ready to predict."""

from pathlib import Path

from hepatex.recipes import find_recipe
from hepatex.study.model import Model
from hepatex.study.model_file import read_model
from hepatex.study.workshop import PathLike


def load_model(path: PathLike) -> Model:
    """Open a `.hepatex` file. No code in it is run."""
    return read_model(Path(path), find_recipe)
