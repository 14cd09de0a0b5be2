"""The level-1 BLAS on host or device arrays, under the names of `cupy.cublas`."""

from kiln._kiln import asum, axpy, dotc, dotu, iamax, nrm2, scal

dot = dotu

__all__ = ["asum", "axpy", "dot", "dotc", "dotu", "iamax", "nrm2", "scal"]
