"""Uses an installed package, in an environment that has only its own dependencies."""

import importlib.metadata
import multiprocessing
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import c3l


def dense_bound():
    return c3l.solve(*c3l.example("dense", 100), nats=5).loss_bound


package = Path(c3l.__file__).parent
assert package.is_relative_to(sys.prefix)
assert (package / "py.typed").exists()
assert c3l.__version__ == importlib.metadata.version("c3l")

result = c3l.solve(*c3l.example("case1"), nats=100)
print(f"{result.loss_bound:.8f}")
assert abs(result.loss_bound - 2258.82389869) < 1e-8

# The wheel holds the module for sparse factorisations. This stands for SciPy's matrix -I.
places = np.arange(601)
A = SimpleNamespace(
    shape=(600, 600),
    format="csr",
    tocoo=None,
    indptr=places,
    indices=places[:-1],
    data=-np.ones(600),
)
steady = c3l.Steady(A, np.ones(600), 1, 1, sample_every=1, sparse=True)
assert abs(steady.loss_prior - 300) < 5 * steady.loss_stderr

# A fork after OpenMP's threads have started. Conda's NumPy fails this alone, so it is tested here.
expected = dense_bound()
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply_async(dense_bound).get(60) == expected == dense_bound()

# These live until the interpreter exits.
result.cycle = result, c3l.Runner(result.agent)
