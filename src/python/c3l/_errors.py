"""The library's statuses as exceptions."""

from numpy.linalg import LinAlgError

from ._library import lib


class Error(Exception):
    """A call that the library refused. The objects involved are as they were.

    Attributes:
      status: The c3l_status.
      item: The item of a stack, subsystem or row that is at fault, from 0; or None.
      argument: The name of the argument or term that is at fault; or None.
    """

    def __init__(self, message: str = "", argument: str | None = None) -> None:
        super().__init__(message)
        self.status: int = lib.C3L_INVALID_ARGUMENT
        self.item: int | None = None
        self.argument = argument


class InputError(Error, ValueError):
    """A wrong shape, device or name, values that are invalid, or a size past a limit."""


class UnstableError(Error, LinAlgError):
    """A has no steady state."""


class NoSolutionError(Error, LinAlgError):
    """A Riccati equation has no stabilising solution, or no agent meets the request."""


class InaccurateError(Error, LinAlgError):
    """float64 cannot reach the tolerance on this problem."""


class OutOfMemoryError(Error, MemoryError):
    """The job does not fit on its device."""


class DeviceError(Error, RuntimeError):
    """There is no such GPU, or a call into CUDA, BLAS or LAPACK failed."""


_CLASSES: dict[int, type[Error]] = {
    lib.C3L_INVALID_ARGUMENT: InputError,
    lib.C3L_INVALID_DATA: InputError,
    lib.C3L_PAST_LIMIT: InputError,
    lib.C3L_UNSTABLE: UnstableError,
    lib.C3L_NO_SOLUTION: NoSolutionError,
    lib.C3L_INACCURATE: InaccurateError,
    lib.C3L_OUT_OF_MEMORY: OutOfMemoryError,
    lib.C3L_NO_DEVICE: DeviceError,
    lib.C3L_DEVICE_FAILURE: DeviceError,
}


def error_for(status: int, message: str, item: int, argument: str) -> Error:
    error = _CLASSES.get(status, Error)(message, argument or None)
    error.status = status
    error.item = item if item >= 0 else None
    return error
