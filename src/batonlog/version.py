"""The version of this release. It has a module to itself, so that no layer imports the package that imports it."""

VERSION = "0.2.0"
