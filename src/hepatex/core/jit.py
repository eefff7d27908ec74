"""The one way that kernels are compiled: serial, without the GIL, cached, at first use."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast, overload

import numba

F = TypeVar("F", bound=Callable[..., Any])


@overload
def kernel(function: F, /) -> F: ...
@overload
def kernel(**options: Any) -> Callable[[F], F]: ...
def kernel(function: F | None = None, /, **options: Any) -> F | Callable[[F], F]:
    """Compile with numba. Use as `@kernel` or `@kernel(fastmath=True)`."""
    if function is None:
        return partial(kernel, **options)
    jit = partial(numba.njit, **{"nogil": True, "error_model": "numpy", **options})
    try:
        return cast(F, jit(cache=True)(function))
    except RuntimeError:  # neither the install folder nor the user's cache can be written
        return cast(F, jit()(function))


# For a kernel that allocates nothing and is called very often: numba counts no references in it.
# The option has no public name, but run lengths and hulls take a fifth longer without it.
inner_kernel = kernel(_nrt=False)
