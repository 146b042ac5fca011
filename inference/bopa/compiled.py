"""How the samplers' inner loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

F = TypeVar("F", bound=Callable[..., Any])

# Infinite bounds are meaningful in the samplers, so fast math must not assume them away.
_OPTIONS = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "arcp"}, "no_cfunc_wrapper": True}


def kernel(function: F) -> F:
    """Compile a function that Python calls. It is cached on disk, and threads can run it side by side.

    The cache watches only the kernel's own file, so a kernel's helpers belong in that file.
    """
    return numba.njit(cache=True, nogil=True, **_OPTIONS)(function)


def helper(function: F) -> F:
    """Compile a function that only kernels call. Leaving out Python's wrapper saves compile time."""
    return numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function)
