"""Versions of what computed a result."""

import platform

import rfbias
from rfbias.storage.keys import version


def versions(*further: str) -> dict[str, str]:
    libraries = ("numba", "numpy", "pandas", "pyarrow", "matplotlib", "snakemake", *further)
    own = {"rfbias": rfbias.__version__, "python": platform.python_version()}
    return own | {name: version(name) for name in libraries}
