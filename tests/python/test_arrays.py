"""The equations against SciPy, every form of array, and what is refused."""

import os
import pickle
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
import torch
from support import PLANT, A, C, Q, R, bound_by_scipy, close, filter_by_scipy, run_python

import c3l

STACK = np.stack([A, 0.5 * A.T, -0.8 * A, 0.3 * A])


def sliced(matrix):
    room = np.full((2 * len(matrix), 3 * matrix.shape[1] + 1), np.nan)
    room[::2, 1::3] = matrix
    return room[::2, 1::3]


def in_records(matrix):
    records = np.zeros(matrix.shape, [("flag", "u1"), ("value", "f8")])
    records["value"] = matrix
    return records["value"]


FORMS = {
    "fortran": np.asfortranarray,
    "sliced": sliced,
    "reversed": lambda matrix: matrix[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": in_records,
    "big-endian": lambda matrix: matrix.astype(">f8"),
    "long double": lambda matrix: matrix.astype(np.longdouble),
    "objects": lambda matrix: matrix.astype(object),
    "read-only": lambda matrix: np.broadcast_to(matrix, matrix.shape),
    "lists": np.ndarray.tolist,
    "sparse": scipy.sparse.csr_array,
    "tensor": torch.tensor,
    "transposed tensor": lambda matrix: torch.tensor(matrix.T.copy()).T,
    "sliced tensor": lambda matrix: torch.from_numpy(sliced(matrix).base)[::2, 1::3],
    "negated view": lambda matrix: (-1j * torch.tensor(matrix)).conj().imag,
    "parameter": lambda matrix: torch.nn.Parameter(torch.tensor(matrix)),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=list(FORMS))
def test_every_form_gives_the_same_answer(form):
    given = [form(matrix) for matrix in PLANT]
    close(c3l.solve(*given, nats=2).loss_bound, bound_by_scipy(PLANT, 2))
    close(c3l.kalman(*given).L, filter_by_scipy(*PLANT)[3])


@pytest.mark.parametrize(
    "dtype", [torch.float32, torch.float16, torch.bfloat16, torch.int64, torch.uint8, torch.bool]
)
def test_element_types(dtype):
    ones = torch.tensor([[1, 1, 0], [0, 1, 1]], dtype=dtype)
    expected = filter_by_scipy(A, ones.double().numpy(), Q, R)[3]
    close(c3l.kalman(A, ones, Q, R).L, expected)
    if dtype != torch.bfloat16:
        close(c3l.kalman(A, ones.numpy(), Q, R).L, expected)


def test_usable_arrays_are_not_copied():
    stack = np.asfortranarray(np.tile(A, (20_000, 1, 1)), np.float32)[::2]
    out = torch.empty(10_000, 3, 3, dtype=torch.float64)
    tracemalloc.start()
    assert c3l.solve_discrete_lyapunov(stack, Q, out=out) is out
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < stack.nbytes / 4
    close(out[-1].numpy(), scipy.linalg.solve_discrete_lyapunov(stack[0].astype(float), Q))


def test_equations_match_scipy():
    s = 0.1 * C.T[::-1]
    for arguments in [
        (2 * A, C.T, Q, R),
        (A, C.T, Q, R, None, s, False),
        (A, C.T, Q, 0 * R),
        (A, C.T, -1e-3 * Q, R),
        (2, 1, 0, 1),
    ]:
        close(c3l.solve_discrete_are(*arguments), scipy.linalg.solve_discrete_are(*arguments))
    close(c3l.solve_discrete_lyapunov(a=A, q=A), scipy.linalg.solve_discrete_lyapunov(A, A))
    X = c3l.solve_discrete_stein(A, R / 2, C.T)
    close(X, A @ X @ R.T / 2 + C.T)


@pytest.mark.parametrize("form", [np.asarray, torch.tensor])
def test_stacks_broadcast_as_in_scipy(form):
    for a, q in [
        (STACK, Q),
        (A, np.stack([Q, 2 * Q])),
        (STACK, Q[None]),
        (STACK[:, None], np.stack([Q, 2 * Q])),
    ]:
        expected = scipy.linalg.solve_discrete_are(a, C.T, q, R)
        close(c3l.solve_discrete_are(form(a), C.T, form(q), R), expected)
        close(
            c3l.solve_discrete_lyapunov(form(a), form(q)),
            scipy.linalg.solve_discrete_lyapunov(a, q),
        )
    assert c3l.solve_discrete_lyapunov(form(STACK[:0]), Q).shape == (0, 3, 3)
    filters = c3l.kalman(form(STACK), C, Q, R)
    for name, expected in zip("PMKL", filter_by_scipy(STACK[2], C, Q, R), strict=True):
        close(getattr(filters, name)[2], expected)
    assert filters.residual.max() < 1e-12


def test_residuals_are_written_where_asked():
    one, many = np.full((), np.nan), np.full((2, 2), np.nan)
    c3l.solve_discrete_stein(A, R / 2, C.T, residual=one)
    c3l.solve_discrete_are(STACK.reshape(2, 2, 3, 3), C.T, Q, R, residual=many)
    assert 0 <= one < 1e-14
    assert np.all((many >= 0) & (many < 1e-14))
    with pytest.raises(c3l.InputError, match=r"residual has shape \(2, 2\)"):
        c3l.solve_discrete_lyapunov(A, Q, residual=many)
    with pytest.raises(TypeError, match="residual must be"):
        c3l.solve_discrete_lyapunov(STACK, Q, residual=np.empty(8)[::2])


def test_an_item_with_no_answer():
    stack = np.stack([A, 2 * A])
    with pytest.raises(np.linalg.LinAlgError) as caught:
        c3l.solve_discrete_lyapunov(stack, Q)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (type(error), error.item, str(error)) == (c3l.UnstableError, 1, str(caught.value))
    X = c3l.solve_discrete_lyapunov(stack, Q, skip_invalid=True)
    close(X[0], scipy.linalg.solve_discrete_lyapunov(A, Q))
    assert np.isnan(X[1]).all()


class OnAnotherAccelerator:
    def __dlpack_device__(self):
        return 8, 0


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"A": C}, c3l.InputError, "A is 2 by 3; it must be square"),
        ({"C": C.T}, c3l.InputError, "C is 3 by 2"),
        ({"C": np.ones((1, 1, 2, 3))}, c3l.InputError, "C has 4 axes"),
        ({"C": np.ones((0, 3))}, c3l.InputError, "C is empty"),
        ({"C": [[1, 2], [3]]}, TypeError, "C is not an array of numbers"),
        ({"C": {"gain": 1}}, TypeError, "C is not an array of numbers"),
        ({"Q": -Q}, c3l.InputError, "^Q "),
        ({"Q": "1"}, TypeError, "Q holds str"),
        ({"Q": Q + 0j}, TypeError, "Q holds complex"),
        ({"Q": torch.tensor(Q + 0j)}, TypeError, "Q holds complex"),
        ({"Q": torch.tensor(Q).to_sparse()}, TypeError, "Q cannot be passed"),
        ({"Q": torch.empty(3, 3, device="meta")}, c3l.InputError, "Q is not on the CPU"),
        ({"Q": np.ma.masked_equal(Q, 0)}, c3l.InputError, "Q has masked"),
        ({"R": None}, TypeError, "R is missing"),
        ({"R": np.nan}, c3l.InputError, "R is NaN"),
        ({"R": OnAnotherAccelerator()}, c3l.InputError, "R is on a device"),
        ({"weight": R}, c3l.InputError, "weight is 2 by 2"),
        ({"descriptor": 0 * A}, c3l.InputError, "descriptor E is singular"),
        ({"noise_input": C}, c3l.InputError, "noise_input is 2 by 3"),
        ({"cross_covariance": C}, c3l.InputError, "cross_covariance is 2 by 3"),
        ({"cross_covariance": 9 * C.T}, c3l.InputError, "not positive semidefinite"),
        ({"feedthrough": C.T}, c3l.InputError, "feedthrough is 3 by 2"),
        ({"sample_every": 0}, c3l.InputError, "sample_every is 0"),
        ({"sample_every": [1, 2]}, c3l.InputError, "sample_every is a stack"),
        ({"noise": "input"}, c3l.InputError, "give noise_input"),
        ({"loss_weight": 2}, TypeError, "unexpected keyword 'loss_weight'.*descriptor"),
        ({"A": 2 * A}, c3l.UnstableError, "A"),
        ({"bits": 1}, TypeError, "exactly one of nats=, bits=, loss="),
        ({"nats": "1"}, TypeError, "nats is '1'"),
        ({"nats": None, "bits": -1}, c3l.InputError, "bits is -1"),
        ({"gamma": 0.9}, TypeError, "unexpected keyword 'gamma'"),
        ({"device": "tpu"}, c3l.InputError, 'unknown device "tpu"'),
        ({"device": "cuda:99"}, c3l.DeviceError, "GPU"),
    ],
)
def test_errors_name_the_argument(change, error, message):
    with pytest.raises(error, match=message) as caught:
        c3l.solve(**{"A": A, "C": C, "Q": Q, "R": R, "nats": 1} | change)
    if error is c3l.InputError and "device" not in change:
        assert pickle.loads(pickle.dumps(caught.value)).argument == list(change)[-1]


def test_refusals_of_the_equations():
    with pytest.raises(ValueError, match="descriptor E is singular"):
        c3l.solve_discrete_are(A, C.T, Q, R, np.ones((3, 3)))
    with pytest.raises(ValueError, match=r"a has \(4,\), q has \(2,\)"):
        c3l.solve_discrete_lyapunov(STACK, STACK[:2])
    with pytest.raises(c3l.NoSolutionError):
        c3l.solve_discrete_are(2, 0, 1, 1)
    with pytest.raises(TypeError, match="out must be a writable"):
        c3l.solve_discrete_lyapunov(A, Q, out=np.broadcast_to(Q, (3, 3)))
    with pytest.raises(c3l.InputError, match="limit"):
        c3l.Context().check_size("dare", 40_000)


def test_outputs_may_be_the_inputs():
    stack = np.stack([Q] * 4)
    c3l.solve_discrete_lyapunov(STACK, stack[::-1], out=stack)
    close(stack, scipy.linalg.solve_discrete_lyapunov(STACK, Q))


def test_device_arrays_on_the_rig():
    rig = Path(os.environ["C3L_BUILD"], "tests/rig")
    if not (rig / "libc3l_cuda.so").exists():
        pytest.skip("the rig is built only with the CUDA toolkit")
    assert run_python("on_rig.py", LD_LIBRARY_PATH=str(rig), C3L_RIG_DEVICES="2") == "passed\n"
