"""Times the sparse method, whole process, and checks it against the dense one.

usage: sparse.py --c3l PROGRAM [--peer SCRIPT] [--data FOLDER] PART...

  agree   The excess against the dense method's, at up to 1,500 states.
  race    A mesh with wind and a network, beside --peer: a Python file that states the method in
          SciPy, as Shifted, Products and reduce. It is imported in a process of its own.
  pymor   The steel profile of --data, beside pyMOR's low-rank Gramian for the prior loss alone.
  scale   The example mesh at 100,000 and 1,000,000 states, and the network at 1,000,000.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.io
import scipy.sparse as sp

Model = dict[str, Any]

PEER = """
import sys, scipy.io
script, path, step = sys.argv[1], sys.argv[2], float(sys.argv[3])
sys.path.insert(0, script.rpartition("/")[0])
peer = __import__(script.rpartition("/")[2].removesuffix(".py"))
m = scipy.io.loadmat(path)
operator = peer.Shifted(m["A"], m["E"], step) if step else peer.Products(m["A"])
print(peer.reduce(operator, m["C"], m["Q"].tocsr(), m["R"], m["weight"].tocsr()).excess(4))
"""

PYMOR = """
import sys, scipy.io
from pymor.core.logger import set_log_levels
from pymor.models.iosys import LTIModel
set_log_levels({"pymor": "ERROR"})
m = scipy.io.loadmat(sys.argv[1])
model = LTIModel.from_matrices(m["A"], m["B"].toarray(), m["C"].toarray(), E=m["E"])
print((model.gramian("c_lr").norm() ** 2).sum())
"""


class Run(NamedTuple):
    seconds: float
    gibibytes: float
    answer: Any


def timed(*command: object) -> Run:
    started = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE) as child:
        assert child.stdout
        printed = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{command[:3]} failed")
    return Run(time.perf_counter() - started, usage.ru_maxrss / 2**20, json.loads(printed))


def line(n: int, below: float, middle: float, above: float) -> Any:
    return sp.diags_array([below, middle, above], offsets=[-1, 0, 1], shape=(n, n), dtype=float)


def mesh(side: int, wind: float) -> Model:
    """Bilinear elements on the unit square, with ten sensors that average patches."""
    h = 1 / (side + 1)
    M = line(side, h / 6, 4 * h / 6, h / 6)
    along, across = (line(side, 1 / h + w / 2, -2 / h, 1 / h - w / 2) for w in (wind, wind / 2))
    centres = np.random.default_rng(0).uniform(0.1, 0.9, (10, 2, 1))
    near = abs(h * np.arange(1, side + 1) - centres) < 0.05
    C = np.einsum("ki,kj->kij", near[:, 0], near[:, 1]).reshape(10, -1)
    E = sp.kron(M, M, "csc")
    A = sp.kron(along, M, "csc") + sp.kron(M, across, "csc")
    return {"A": A, "E": E, "C": C / C.sum(1)[:, None], "Q": E, "R": np.eye(10) / 1e3, "weight": E}


def structure(masses: int) -> Model:
    """A chain with Rayleigh damping, whose every mass is driven."""
    K, M = line(masses, -100, 200, -100), sp.diags_array(1 + np.sin(np.arange(masses)) / 2)
    identity = sp.eye_array(masses)
    return {
        "A": sp.block_array([[None, identity], [-K, -(K + M) / 20]], format="csc"),
        "E": sp.block_diag([identity, M], "csc"),
        "C": np.eye(2 * masses)[[masses // 5, masses // 2, 7 * masses // 4]],
        "Q": np.repeat([0.0, 1.0], masses),
        "R": 0.01,
    }


def network(nodes: int) -> Model:
    """Diffusion with decay on a random graph, with eight sensors that sum groups of nodes."""
    rng, identity = np.random.default_rng(0), sp.eye_array(nodes, format="csr")
    links = identity[rng.permutation(nodes)] + identity[rng.permutation(nodes)]
    C = rng.random((8, nodes)) < np.geomspace(0.3, 3 / np.sqrt(nodes), 8)[:, None]
    A = 0.95 * (4 * identity + links + links.T) / 8
    C = C / np.sqrt(C.sum(1))[:, None]
    return {"A": A, "C": C, "Q": identity, "R": np.eye(8), "weight": identity}


class Bench:
    def __init__(self, arguments: argparse.Namespace, folder: str) -> None:
        self.given, self.file = arguments, Path(folder, "model.mat")

    def solve(self, path: Path, step: float, *flags: str) -> Run:
        sampling = ["--continuous", "--dt", step] if step else []
        job = ["solve", path, "--nats", 4, "--bound-only", "--device", "cpu", "--json"]
        return timed(self.given.c3l, *job, *sampling, *flags)

    def agree(self) -> None:
        for name, model, step in [
            ("heat", mesh(38, 0), 1e-3),
            ("convection", mesh(38, 100), 1e-3),
            ("structure", structure(750), 0.1),
            ("network", network(1500), 0),
        ]:
            scipy.io.savemat(self.file, model)
            ours, whole = (self.solve(self.file, step, f) for f in ("--sparse", "--dense"))
            a, b = ours.answer, whole.answer
            print(
                f"{name}: {a['states']} states, basis {a['basis']}, {ours.seconds:.2f} s against "
                f"{whole.seconds:.1f} s; the excess differs by "
                f"{abs(a['loss_excess'] / b['loss_excess'] - 1):.0e}, and the bound by "
                f"{abs(a['loss_bound'] - b['loss_bound']) / a['loss_stderr']:.1f} standard errors"
            )

    def beside(self, name: str, ours: Run, key: str, other: Run) -> None:
        print(
            f"{name}: {ours.seconds:.2f} s and {ours.gibibytes:.2f} GiB against "
            f"{other.seconds:.2f} s and {other.gibibytes:.2f} GiB, "
            f"{other.seconds / ours.seconds:.1f} times as fast; "
            f"{key} differs by {abs(ours.answer[key] / other.answer - 1):.0e}"
        )

    def race(self) -> None:
        for name, model, step in [("mesh", mesh(200, 20), 1e-3), ("network", network(50000), 0)]:
            scipy.io.savemat(self.file, model)
            peer = timed(sys.executable, "-c", PEER, self.given.peer.resolve(), self.file, step)
            self.beside(name, self.solve(self.file, step), "loss_excess", peer)

    def pymor(self) -> None:
        path = self.given.data / "sparse/rail_20209.mat"
        other = timed(sys.executable, "-c", PYMOR, path)
        self.beside("steel profile", self.solve(path, 1), "loss_prior", other)

    def scale(self) -> None:
        for name, states, step in [
            ("mesh", 316**2, 1e-3),
            ("mesh", 10**6, 1e-3),
            ("network", 10**6, 0),
        ]:
            timed(self.given.c3l, "example", name, "--states", states, "--out", self.file, "--json")
            seconds, gibibytes, report = self.solve(self.file, step)
            print(f"{name} {states}: {seconds:.1f} s, {gibibytes:.2f} GiB, basis {report['basis']}")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--c3l", required=True)
    parser.add_argument("--peer", type=Path)
    parser.add_argument("--data", type=Path)
    parser.add_argument("parts", nargs="+", choices=["agree", "race", "pymor", "scale"])
    arguments = parser.parse_args()
    for part, needed in [("race", "peer"), ("pymor", "data")]:
        if part in arguments.parts and not getattr(arguments, needed):
            parser.error(f"{part} needs --{needed}")
    with tempfile.TemporaryDirectory() as folder:
        for part in arguments.parts:
            print(f"== {part}, at a load of {os.getloadavg()[0]:.1f}", flush=True)
            getattr(Bench(arguments, folder), part)()


if __name__ == "__main__":
    main()
