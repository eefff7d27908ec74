"""Filling templates. Everything is escaped, so users' text stays text."""

from base64 import b64encode
from functools import cache
from io import BytesIO
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image


def fill(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(**values)


def data_address(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"


def picture_address(picture: Image.Image) -> str:
    content = BytesIO()
    picture.save(content, format="JPEG", quality=88, subsampling=0)
    return data_address(content.getvalue(), "image/jpeg")


@cache
def _environment() -> Environment:
    return Environment(
        loader=PackageLoader("hepatex.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
