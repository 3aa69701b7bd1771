"""Keeping a store and its files in order."""
