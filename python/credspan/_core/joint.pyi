"""Bindings of joint regions and bands."""
