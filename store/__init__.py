"""Persistence on `eventsourcing`: the stored form, locks, snapshots and the Merkle tree."""
