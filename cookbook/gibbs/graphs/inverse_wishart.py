"""The inverse-Wishart distribution, which the textbooks use and PyMC lacks."""

from typing import Any

import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.dist_math import check_parameters, multigammaln
from pymc.distributions.distribution import SymbolicRandomVariable
from pymc.distributions.shape_utils import implicit_size_from_params, rv_size_is_none
from pymc.distributions.transforms import CholeskyCovTransform, _default_transform
from pymc.pytensorf import normalize_rng_param
from pytensor.graph.basic import Apply, Variable
from pytensor.tensor.random.utils import normalize_size_param


class InverseWishartRV(SymbolicRandomVariable):
    name = "inverse_wishart"
    extended_signature = "[rng],[size],(),(p,p)->[rng],(p,p)"
    _print_name = ("InverseWishart", r"\operatorname{InverseWishart}")

    def update(self, node: Apply) -> dict[Variable, Variable]:
        return {node.inputs[0]: node.outputs[0]}

    @classmethod
    def rv_op(cls, nu: Variable, scale: Variable, *, size: Any = None, rng: Any = None) -> Variable:
        """With scale = C C', a draw is C inverse(A A') C', where A is Bartlett's triangle."""
        rng, size, p = normalize_rng_param(rng), normalize_size_param(size), scale.shape[-1]
        implied = implicit_size_from_params(nu, scale, ndims_params=[0, 2])
        batch = tuple(implied if rv_size_is_none(size) else size)
        k = pt.arange(p)
        after, squares = pt.random.gamma(
            (nu[..., None] - k) / 2, scale=2.0, size=(*batch, p), rng=rng, return_next_rng=True
        )
        after, z = pt.random.normal(size=(*batch, p, p), rng=after, return_next_rng=True)
        triangle = z * (k[:, None] > k) + pt.sqrt(squares)[..., None] * pt.eq(k[:, None], k)
        root = pt.linalg.solve_triangular(triangle, pt.linalg.cholesky(scale).mT, lower=True)
        inputs = [rng, size, nu, scale]
        return cls(inputs=inputs, outputs=[after, root.mT @ root])(*inputs)


class InverseWishart(pm.Continuous):
    """A random covariance matrix, whose inverse is Wishart(nu, inverse(scale)).

    The density of a p by p matrix X is proportional to

        det(X)^(-(nu + p + 1) / 2) exp(-trace(scale inverse(X)) / 2)

    and the mean is scale / (nu - p - 1), as for `scipy.stats.invwishart(nu, scale)`.

    Parameters
    ----------
    nu : number
        The degrees of freedom, more than p - 1.
    scale : positive definite matrix
        The data's sum of squares is added to it.
    """

    rv_type = InverseWishartRV
    rv_op = InverseWishartRV.rv_op

    @classmethod
    def dist(cls, nu: Any, scale: Any, **kwargs: Any) -> Variable:
        nu, scale = (pt.as_tensor(x).astype("floatX") for x in (nu, scale))
        if scale.ndim < 2:
            raise ValueError("The scale of an InverseWishart must be a matrix.")
        return super().dist([nu, scale], **kwargs)

    def support_point(rv: Variable, size: Variable, nu: Variable, scale: Variable) -> Variable:
        return pt.broadcast_to(scale / nu[..., None, None], rv.shape)

    def logp(x: Variable, nu: Variable, scale: Variable) -> Variable:
        p = x.shape[-1]
        roots = pt.linalg.cholesky(x), pt.linalg.cholesky(scale)
        of_x, of_scale = (pt.log(pt.diagonal(root, 0, -2, -1)).sum(-1) for root in roots)
        trace = (pt.linalg.solve_triangular(*roots, lower=True) ** 2).sum((-2, -1))
        constant = nu * of_scale - nu * p / 2 * pt.log(2.0) - multigammaln(nu / 2, p)
        density = constant - (nu + p + 1) * of_x - trace / 2
        return check_parameters(density, nu > p - 1, msg="nu > p - 1")


@_default_transform.register(InverseWishartRV)
def _by_its_cholesky_factor(op: InverseWishartRV, rv: Variable) -> CholeskyCovTransform:
    return CholeskyCovTransform(n=rv.owner.inputs[-1].shape[-1])
