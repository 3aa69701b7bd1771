"""Recording: the load-decide-append loop, and the use cases that feed it."""
