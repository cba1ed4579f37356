"""Separation, variances and AUROC after any number of layers, from h+ and h- alone."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dynhom.errors import InputError, real_numbers

Floats = NDArray[np.float64]

MAX_LAYERS = 10**9
_LARGEST = {"h_pos": 1.0, "h_neg": 1.0, "layers": MAX_LAYERS, "max_layers": MAX_LAYERS}


def separation(
    h_pos: ArrayLike, h_neg: ArrayLike, layers: ArrayLike, mu: ArrayLike = 1.0
) -> Floats:
    """The distance between the classes' mean outputs, ``2 mu (h+ + h- - 1)^layers``.

    >>> separation(0.75, 0.75, [0, 1, 2])
    array([2. , 1. , 0.5])
    """
    pos, neg, depth, scale = _checked(h_pos=h_pos, h_neg=h_neg, layers=layers, mu=mu)
    return _nan_where_given(2 * scale * (pos + neg - 1) ** depth, pos, neg, depth)


def variances(
    h_pos: ArrayLike, h_neg: ArrayLike, layers: ArrayLike, sigma: ArrayLike = 1.0
) -> tuple[Floats, Floats]:
    """The variances ``(v+, v-)``, where ``v+(l) = h+^2 v+(l-1) + (1 - h+)^2 v-(l-1)`` and likewise.

    >>> variances([1.0, 0.5], 0.5, layers=1, sigma=2.0)
    (array([4., 2.]), array([2., 2.]))
    """
    pos, neg, depth, noise = _checked(h_pos=h_pos, h_neg=h_neg, layers=layers, sigma=sigma)
    v_pos, v_neg, exponent = _unit_variances(pos, neg, depth)
    return (
        _nan_where_given(np.ldexp(v_pos * noise**2, exponent), pos, neg, depth),
        _nan_where_given(np.ldexp(v_neg * noise**2, exponent), pos, neg, depth),
    )


def auroc(
    h_pos: ArrayLike,
    h_neg: ArrayLike,
    layers: ArrayLike,
    mu: ArrayLike = 1.0,
    sigma: ArrayLike = 1.0,
) -> Floats:
    """The AUROC of two Gaussians with that `separation` and those `variances`.

    >>> auroc(0.8, 0.8, [0, 1], sigma=2.0).round(3)
    array([0.76 , 0.697])
    """
    from scipy.special import ndtr

    pos, neg, depth, scale, noise = _checked(
        h_pos=h_pos, h_neg=h_neg, layers=layers, mu=mu, sigma=sigma
    )
    v_pos, v_neg, exponent = _unit_variances(pos, neg, depth)
    contrast = pos + neg - 1
    # Separation and variances underflow long before their ratio does, so divide layer by layer.
    per_layer = contrast * np.exp2(-0.5 * exponent / np.maximum(depth, 1))
    signal = 2 * scale * per_layer**depth / np.sqrt(v_pos + v_neg)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        chance = ndtr(signal / noise)
    if (noise == 0).any():
        chance = np.where(noise == 0, (1 + np.sign(scale) * np.sign(contrast) ** depth) / 2, chance)
    return _nan_where_given(chance, pos, neg, depth)


def best_depth(
    h_pos: ArrayLike,
    h_neg: ArrayLike,
    max_layers: ArrayLike,
    mu: ArrayLike = 1.0,
    sigma: ArrayLike = 1.0,
) -> Floats:
    """The depth from 1 to `max_layers` with the highest `auroc`; ties go to the shallower.

    No layer takes the formula's AUROC further from 0.5, so this is 1, or else 2 where
    ``h+ + h- < 1`` and the first layer reverses the ranking. It is a float so that it can be NaN.

    >>> best_depth([0.9, 0.1], [0.8, 0.2], max_layers=4)
    array([1., 2.])
    """
    pos, neg, most, scale, noise = _checked(
        h_pos=h_pos, h_neg=h_neg, max_layers=max_layers, mu=mu, sigma=sigma
    )
    reversed_once = (pos + neg < 1) & (most > 1) & (scale > 0)
    return _nan_where_given(np.where(reversed_once, 2.0, 1.0), pos, neg, most, scale, noise)


def _checked(**arguments: ArrayLike) -> list[Floats]:
    arrays = [
        real_numbers(
            value,
            name,
            least=1 if name == "max_layers" else 0,
            most=_LARGEST.get(name, 1e150),
            allow_nan=True,
        )
        for name, value in arguments.items()
    ]
    for name, array in zip(arguments, arrays, strict=True):
        if name.endswith("layers") and (array % 1 > 0).any():
            raise InputError(f"{name} must be a whole number, not {array[array % 1 > 0][0]}")
    try:
        np.broadcast_shapes(*(array.shape for array in arrays))
    except ValueError:
        shapes = ", ".join(f"{n} {a.shape}" for n, a in zip(arguments, arrays, strict=True))
        raise InputError(f"these shapes do not broadcast together: {shapes}") from None
    return arrays


def _nan_where_given(values: Floats, *arguments: Floats) -> Floats:
    """Restore the NaNs that powers lose (``nan ** 0`` and ``1 ** nan`` are both 1)."""
    zero_or_nan = sum(0 * argument for argument in sorted(arguments, key=np.size))
    return values + zero_or_nan


def _unit_variances(
    pos: Floats, neg: Floats, depth: Floats
) -> tuple[Floats, Floats, NDArray[np.int32]]:
    """The variances for sigma = 1, as ``(v+, v-, e)`` that stand for ``v * 2**e``.

    The recursion multiplies by a fixed 2 x 2 matrix, whose power is taken by repeated squaring.
    """
    remaining = np.nan_to_num(depth).astype(np.int32)
    a, b, c, d = pos**2, (1 - pos) ** 2, (1 - neg) ** 2, neg**2
    v_pos = v_neg = np.ones(())
    exponent = matrix_exponent = np.zeros((), np.int32)
    for bit in range(int(remaining.max(initial=0)).bit_length()):
        if bit > 0:
            trace, cross = a + d, b * c
            a, b, c, d = a * a + cross, b * trace, c * trace, d * d + cross
        if bit > 5:  # a layer at most halves a variance, so shallow powers need no rescaling
            shift = np.frexp(a + b + c + d)[1] - 1
            a, b, c, d = (np.ldexp(entry, -shift) for entry in (a, b, c, d))
            matrix_exponent = 2 * matrix_exponent + shift
        used = (remaining >> bit) & 1 == 1
        v_pos, v_neg = (
            np.where(used, a * v_pos + b * v_neg, v_pos),
            np.where(used, c * v_pos + d * v_neg, v_neg),
        )
        exponent = exponent + used * matrix_exponent
    return v_pos, v_neg, exponent
