"""Draws in memory: the plain `Block`, what is done to it, and the containers built on it."""
