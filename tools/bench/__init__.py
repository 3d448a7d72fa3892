"""Benchmarks of rankfold beside other libraries: python -m tools.bench [SUITE...]."""
