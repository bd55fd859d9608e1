"""Reads, upgrades and converts models saved by Paddle 1.x and 2.x."""
