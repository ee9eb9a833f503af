"""Bindings of Monte Carlo diagnostics."""
