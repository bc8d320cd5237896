"""Ridge regression with a leave-one-out penalty for each target.

With the centred training design X = U S Vᵀ and z = Uᵀy, a penalty α shrinks by d = s² / (s² + α). Its
leave-one-out error is Σ w (y − U d z)², where w = 1 / (1 − leverage)². Multiplied out, that is

    Σ w y²  −  2 (d z)ᵀ Uᵀ (w y)  +  zᵀ Q z,        Q = d Uᵀ w U d

so no residuals are formed. Over all penalties, d w and Q are mixtures of a few patterns, and only those meet
the responses. All that depends on the design alone is found once, in float64, for any number of targets.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from predcouncil.engines.matmul import matmul

PENALTIES = torch.logspace(1, 8, 10, dtype=torch.float64)

# What the patterns may leave out of a penalty's error, as a share of that error's spread under noise.
_TOLERANCE = 1e-3


def principal_axes(x: Tensor) -> tuple[Tensor, Tensor]:
    """U and s² of x = U S Vᵀ, largest first and without the null space, from the smaller Gram matrix."""
    tall = x.shape[0] > x.shape[1]
    gram = matmul(x.T, x) if tall else matmul(x, x.T)
    squares, vectors = (part.flip(-1) for part in torch.linalg.eigh(gram.double()))
    kept = squares > 10 * torch.finfo(x.dtype).eps * squares[0].clamp(min=0)
    squares, vectors = squares[kept], vectors[:, kept]
    return (matmul(x.double(), vectors / squares.sqrt()) if tall else vectors), squares


@dataclass(frozen=True)
class Ridge:
    """The precomputed solver for one fold. Shapes are for n training rows, k axes and 10 penalties."""

    cross_axis: Tensor  # (c): the axis of each pattern of d w
    projection: Tensor  # (k + c, n): gives z, then for each such pattern its axis of Uᵀ (pattern × y)
    shrinkage: Tensor  # (10, k): d
    row_weights: Tensor  # (10, n): multiplies y²
    axis_weights: Tensor  # (10, k): multiplies z²
    cross_weights: Tensor  # (10, c)
    form_patterns: Tensor  # (patterns × k, k): Q, off its diagonal
    form_mixture: Tensor  # (10, patterns)
    prediction: Tensor  # (test rows, k): from d z to centred predictions

    def predict(self, train: Tensor) -> tuple[Tensor, Tensor]:
        """From centred responses (n, target): centred test predictions, and the leave-one-out error saved."""
        axes, targets = self.shrinkage.shape[1], train.shape[1]
        projected = matmul(self.projection, train)
        z = projected[:axes]
        errors = matmul(self.row_weights, train.square()) + matmul(self.axis_weights, z.square())
        errors += matmul(self.cross_weights, projected[axes:].mul_(z.index_select(0, self.cross_axis)))
        forms = matmul(self.form_patterns, z).view(self.form_mixture.shape[1], axes, targets).mul_(z).sum(1)
        least, choice = (errors + matmul(self.form_mixture, forms)).min(0)
        return matmul(self.prediction, self.shrinkage.T[:, choice].mul_(z)), -least


def prepare_ridge(train: Tensor, test: Tensor, device: torch.device) -> Ridge | None:
    """The solver for a design (rows, features), with an intercept. None if the design is constant."""
    rows = len(train)
    train, test = (part.double() - part.double().mean(0) for part in (train, test))
    u, squares = principal_axes(train)
    if not len(squares):
        return None
    prediction = matmul(test, matmul(train.T, u / squares))
    # With few spare rows the terms would lose precision by cancellation. With a full basis the error is one
    # quadratic form.
    full = 2 * len(squares) > rows
    if full:
        u = _completed(u)
        added = (0, u.shape[1] - len(squares))
        squares, prediction = (torch.nn.functional.pad(part, added) for part in (squares, prediction))
    shrinkage = squares / (squares + PENALTIES[:, None])
    weights = (1 - 1 / rows - matmul(shrinkage, u.square().T)) ** -2
    # Errors count from that of predicting the mean, so that float32 can tell the largest penalties apart.
    baseline = (1 - 1 / rows) ** -2
    level = weights.mean(1, keepdim=True)
    factor = 1 - shrinkage if full else shrinkage
    forms = _quadratic_forms(u, weights, factor)
    diagonal = forms.diagonal(dim1=1, dim2=2)
    axis_weights = diagonal - (baseline if full else 2 * level * shrinkage)
    diagonal.zero_()
    # Each penalty's terms are judged against its own scale, ‖d‖.
    scale = shrinkage.norm(dim=1, keepdim=True)
    forms = forms.flatten(1).div_(scale)
    _, form_mixture = _mixtures(matmul(forms, forms.T)[None])
    varying = torch.zeros_like(weights) if full else weights - level
    relative = (shrinkage / scale).T
    axis, mixture = _mixtures(matmul(varying, varying.T) / rows * relative[:, None] * relative[:, :, None])
    parts = (
        torch.cat([u.T, matmul(mixture * relative[axis], varying).mul_(u.T[axis])]),
        shrinkage,
        varying if full else weights - baseline,
        axis_weights,
        -2 * scale * mixture.T,
        matmul(form_mixture, forms).reshape(-1, u.shape[1]),
        scale * form_mixture.T,
        prediction,
    )
    return Ridge(axis.to(device), *(part.float().contiguous().to(device) for part in parts))


def _completed(u: Tensor) -> Tensor:
    """Extend u with orthonormal columns until it spans every centred response."""
    rows, axes = u.shape
    if axes >= rows - 1:
        return u
    basis, _ = torch.linalg.qr(torch.cat([u, torch.ones_like(u[:, :1])], dim=1), mode="complete")
    return torch.cat([u, basis[:, axes + 1 :]], dim=1)


def _quadratic_forms(u: Tensor, weights: Tensor, factor: Tensor) -> Tensor:
    """Q = f Uᵀ w U f for each penalty."""
    scaled = (u * w.sqrt()[:, None] * f for w, f in zip(weights, factor, strict=True))
    return torch.stack([matmul(each.T, each) for each in scaled])


def _mixtures(grams: Tensor) -> tuple[Tensor, Tensor]:
    """From each term's (penalty, penalty) Gram matrix: the term and mixture of each pattern kept."""
    strengths, mixtures = torch.linalg.eigh(grams)
    term, pattern = torch.nonzero(strengths > _TOLERANCE**2 / len(grams), as_tuple=True)
    return term, mixtures[term, :, pattern]
