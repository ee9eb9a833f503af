"""Bindings of highest-density regions."""
