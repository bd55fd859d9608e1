"""Compiles, caches and loads the operator library.

setup.py imports this package on its own, so it imports nothing from paddle_sfocus.
"""
