"""Separation, variances and AUROC after any number of layers, from h+ and h- alone."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dynhom import _core
from dynhom.arrays import packed
from dynhom.errors import InputError, float_array, real_numbers
from dynhom.threads import thread_count

Floats = NDArray[np.float64]

_RANGES = {
    "h_pos": (0, 1),
    "h_neg": (0, 1),
    "layers": (0, _core.MAX_FORMULA_LAYERS),
    "max_layers": (1, _core.MAX_FORMULA_LAYERS),
    "mu": (0, _core.MAX_FORMULA_SCALE),
    "sigma": (0, _core.MAX_FORMULA_SCALE),
}
_UNUSED = np.ones(())


def separation(
    h_pos: ArrayLike,
    h_neg: ArrayLike,
    layers: ArrayLike,
    mu: ArrayLike = 1.0,
    *,
    threads: int | None = None,
) -> Floats:
    """The distance between the classes' mean outputs, ``2 mu (h+ + h- - 1)^layers``.

    >>> separation(0.75, 0.75, [0, 1, 2])
    array([2. , 1. , 0.5])
    """
    return _evaluate("separation", threads, h_pos, h_neg, layers, mu, _UNUSED)[0]


def variances(
    h_pos: ArrayLike,
    h_neg: ArrayLike,
    layers: ArrayLike,
    sigma: ArrayLike = 1.0,
    *,
    threads: int | None = None,
) -> tuple[Floats, Floats]:
    """The variances ``(v+, v-)``, where ``v+(l) = h+^2 v+(l-1) + (1 - h+)^2 v-(l-1)`` and likewise.

    >>> variances([1.0, 0.5], 0.5, layers=1, sigma=2.0)
    (array([4., 2.]), array([2., 2.]))
    """
    v_pos, v_neg = _evaluate("variances", threads, h_pos, h_neg, layers, _UNUSED, sigma)
    return v_pos, v_neg


def auroc(
    h_pos: ArrayLike,
    h_neg: ArrayLike,
    layers: ArrayLike,
    mu: ArrayLike = 1.0,
    sigma: ArrayLike = 1.0,
    *,
    threads: int | None = None,
) -> Floats:
    """The AUROC of two Gaussians with that `separation` and those `variances`.

    >>> auroc(0.8, 0.8, [0, 1], sigma=2.0).round(3)
    array([0.76 , 0.697])
    """
    return _evaluate("auroc", threads, h_pos, h_neg, layers, mu, sigma)[0]


def best_depth(
    h_pos: ArrayLike,
    h_neg: ArrayLike,
    max_layers: ArrayLike,
    mu: ArrayLike = 1.0,
    sigma: ArrayLike = 1.0,
    *,
    threads: int | None = None,
) -> Floats:
    """The depth from 1 to `max_layers` with the highest `auroc`; ties go to the shallower.

    No layer takes the formula's AUROC further from 0.5, so this is 1, or else 2 where
    ``h+ + h- < 1`` and the first layer reverses the ranking. It is a float so that it can be NaN.

    >>> best_depth([0.9, 0.1], [0.8, 0.2], max_layers=4)
    array([1., 2.])
    """
    return _evaluate("best_depth", threads, h_pos, h_neg, max_layers, mu, sigma)[0]


def _evaluate(formula: str, threads: int | None, *arguments: ArrayLike) -> list[Floats]:
    names = "h_pos", "h_neg", "max_layers" if formula == "best_depth" else "layers", "mu", "sigma"
    arrays = list(map(float_array, arguments, names))
    try:
        grid = np.broadcast(*arrays)
    except ValueError:
        shapes = (f"{name} {a.shape}" for name, a in zip(names, arrays, strict=True) if a.ndim)
        raise InputError(f"these shapes do not broadcast together: {', '.join(shapes)}") from None
    shape, size = grid.shape, grid.size
    flat = [packed(a if a.size in (1, size) else np.broadcast_to(a, shape), float) for a in arrays]
    values, has_gaps = _core.formula(formula, tuple(flat), size, thread_count(threads))
    if has_gaps or not size:
        for name, array in zip(names, arrays, strict=True):
            _require_range(name, array)
    values = values.reshape(2 if formula == "variances" else 1, *shape)
    return [values[at] for at in range(len(values))]


def _require_range(name: str, array: Floats) -> None:
    least, most = _RANGES[name]
    real_numbers(array, name, least=least, most=most, allow_nan=True)
    if name.endswith("layers") and (array % 1 > 0).any():
        raise InputError(f"{name} must be a whole number, not {array[array % 1 > 0][0]}")
