"""The live view: the report's templates behind a read-only server on the loopback address."""
