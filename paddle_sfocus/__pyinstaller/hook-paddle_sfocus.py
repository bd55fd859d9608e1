"""Bundles the compiled operator library, which may be in the user's cache."""

from paddle_sfocus import _library

binaries = [(str(_library.PATH), "paddle_sfocus")]
