"""Arrays of PyTorch, CuPy, JAX and the like, which pass through DLPack."""

import contextlib
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native

# DLPack's kinds of device, and its number for CUDA's default stream.
CPU, CUDA, CUDA_MANAGED = 1, 2, 13
DEFAULT_STREAM = 1


@dataclass(frozen=True)
class Place:
    """A library's module, and one of its GPUs or else the host."""

    library: str
    gpu: int | None

    def adopt(self, array: "_native.DeviceArray") -> Any:
        with self.entered():
            return sys.modules[self.library].from_dlpack(array)

    def receive(self, array: NDArray[Any]) -> Any:
        """A copy of a host's result, with signed integers if they hold it."""
        if array.dtype.kind == "u":
            fits = array.itemsize == 4 and array.max(initial=0) < 2**31
            array = array.view(np.int32) if fits else array.astype(np.int64)
        return self.adopt(_native.copy_to(array.__dlpack__(), array.ndim, self.gpu))

    def entered(self) -> contextlib.AbstractContextManager[Any]:
        """PyTorch and CuPy order the streams of their current GPU only, and JAX would narrow 64 bits."""
        module, context = sys.modules[self.library.partition(".")[0]], contextlib.nullcontext()
        if self.library == "jax.numpy":
            context = module.enable_x64(True)
        elif self.library in ("torch", "cupy") and self.gpu is not None:
            context = (module.cuda.device if self.library == "torch" else module.cuda.Device)(
                self.gpu
            )
        return context


def place_of(array: Any) -> Place | None:
    """None for whatever NumPy can read."""
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack_device__"):
        return None
    try:
        kind, ordinal = array.__dlpack_device__()
    except (BufferError, TypeError, ValueError):
        return None
    is_on_gpu = kind in (CUDA, CUDA_MANAGED)
    if not is_on_gpu and (kind != CPU or hasattr(array, "__array__")):
        return None
    if hasattr(array, "__array_namespace__"):
        return Place(array.__array_namespace__().__name__, ordinal if is_on_gpu else None)
    packages = (base.__module__.partition(".")[0] for base in type(array).__mro__)
    library = next((it for it in packages if hasattr(sys.modules.get(it), "from_dlpack")), None)
    if library is None:
        raise TypeError(
            f"the library of a {type(array).__name__} has no from_dlpack for the results"
        )
    return Place(library, ordinal if is_on_gpu else None)


def common_place(arrays: tuple[Any, ...]) -> Place | None:
    places = list(map(place_of, arrays))
    if len({place and (place.gpu,) for place in places}) > 1:
        raise ValueError("the arrays are on different devices; move them to one")
    return places[0] if places else None


def capsule_of(array: Any) -> Any:
    """Of an array with a place. Its library has the default stream wait for it."""
    place = place_of(array)
    assert place is not None
    array = array.detach() if place.library == "torch" else array
    stream = None if place.gpu is None else DEFAULT_STREAM
    with place.entered():
        try:
            # Only a versioned capsule can say that its array is read-only.
            return array.__dlpack__(stream=stream, max_version=(1, 0))
        except TypeError:
            # That is how the standard tells a library from before versions.
            return array.__dlpack__(stream=stream)


def copied(array: Any) -> Any:
    """Of an array with a place, in that place."""
    place = place_of(array)
    assert place is not None
    # Our own copy would widen bytes, which may be packed bits.
    if "uint8" in str(getattr(array, "dtype", "")):
        return array * 1
    return place.adopt(_native.copy_to(capsule_of(array), len(array.shape), place.gpu))


def on_host(array: Any) -> Any:
    """As it is, unless it has a place."""
    if place_of(array) is None:
        return array
    return np.from_dlpack(_native.copy_to(capsule_of(array), len(array.shape), None))
