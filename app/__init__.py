"""Use cases, and the one place that wires the layers together."""
