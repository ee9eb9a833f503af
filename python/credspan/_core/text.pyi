"""Bindings of the text reader."""
