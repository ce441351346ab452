"""scipy.sparse in Python, and SciPy's files through the command."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from scipy.sparse.linalg import aslinearoperator, spsolve

import c3l

PROGRAM = Path(os.environ["C3L_BUILD"], "bin/c3l")
STATES = 600
FORMATS = ["csr", "csc", "coo", "dia", "bsr"]


def chain(states=STATES):
    ones = np.ones(states)
    A = sp.diags([0.3 * ones[1:], 0.5 * ones, 0.1 * ones[1:]], [-1, 0, 1])
    return A, np.eye(states)[[5, 40]]


@pytest.fixture(scope="module")
def excess():
    A, C = chain()
    return c3l.solve(A.toarray(), C, 1, 1, nats=2).loss_excess


@pytest.mark.parametrize("form", [*FORMATS, "lil", "operator"])
def test_every_format_takes_the_sparse_method(form, excess):
    A, C = chain()
    A = aslinearoperator(A) if form == "operator" else A.asformat(form)
    found = c3l.solve(A, sp.csr_array(C), sp.identity(STATES), 1, nats=2)
    assert found.steady.method == "sparse"
    assert found.loss_excess == pytest.approx(excess, rel=1e-7)
    assert "loss_stderr" in repr(found)
    assert found.steady.U.shape == (STATES, found.steady.basis)


def test_an_operator_with_its_own_solver():
    """Advection makes A unsymmetric, and some shifts complex."""
    ones, shifts = np.ones(STATES), []
    A = sp.diags([1.5 * ones[1:], -ones, -1.2 * ones[1:]], [-1, 0, 1], format="csc")

    def solve_shifted(p, X, transpose):
        shifts.append(p)
        shifted = (p * sp.identity(STATES) - (A.T if transpose else A)).tocsc()
        return spsolve(shifted, X).reshape(X.shape)

    operator = aslinearoperator(A)
    operator.solve_shifted = solve_shifted
    found, dense = (
        c3l.solve(c3l.System(a, chain()[1], 1, 1, sample_every=0.5), nats=2)
        for a in (operator, A.toarray())
    )
    assert found.loss_excess == pytest.approx(dense.loss_excess, rel=1e-7)
    assert np.iscomplex(shifts).any()


@pytest.mark.parametrize("name", ["mesh", "network"])
def test_the_sparse_examples_are_the_commands(name, tmp_path):
    sizes = ["--states", "49", "--outputs", "3"]
    subprocess.run([PROGRAM, "example", name, *sizes, "--out", tmp_path / "m.mat"], check=True)
    written = scipy.io.loadmat(tmp_path / "m.mat")
    ours = c3l.example_sparse(name, 49, 3)
    assert len(ours) == sum(map(sp.issparse, written.values()))
    for term, matrix in ours.items():
        assert (matrix != written[{"descriptor": "E", "noise_input": "G"}.get(term, term)]).nnz == 0
    assert c3l.System(**ours, sample_every=1e-3 if name == "mesh" else None).states == 49


def test_an_operators_exception_reaches_the_caller():
    A, C = chain()
    operator = aslinearoperator(A)
    operator.solve_shifted = lambda *_: 1 / 0
    with pytest.raises(ZeroDivisionError):
        c3l.solve(operator, C, 1, 1, sample_every=1, nats=2)


def test_other_calls_make_it_dense():
    A, C = chain(50)
    assert np.allclose(c3l.kalman(A, C, 1, 1).P, c3l.kalman(A.toarray(), C, 1, 1).P)
    assert c3l.Steady(A, C, 1, 1).method == "dense"


@pytest.mark.parametrize("form", [*FORMATS, "mtx"])
def test_the_command_reads_scipys_files(form, excess, tmp_path):
    A, C = chain()
    if form == "mtx":
        scipy.io.mmwrite(tmp_path / "A.mtx", A)
    else:
        sp.save_npz(tmp_path / "A.npz", A.tobsr((2, 3)) if form == "bsr" else A.asformat(form))
    for name, value in {"C": C, "Q": 1.0, "R": 1.0}.items():
        np.save(tmp_path / name, value)
    np.savez(tmp_path / "Q.npz", earlier_result=1)
    command = [PROGRAM, "solve", tmp_path, "--nats", "2", "--bound-only", "--json"]
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert report["method"] == "sparse"
    assert report["loss_excess"] == pytest.approx(excess, rel=1e-7)
