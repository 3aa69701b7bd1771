"""The Merkle tree of RFC 6962: roots, proofs and their verifiers, with no storage of its own.

A leaf here is always a leaf's hash, as `leaf_hash` gives it. Indexes count from 0.
"""

import hashlib
from collections.abc import Callable, Iterable, Sequence

Leaves = Callable[[int, int], Iterable[bytes]]
"""Gives the leaves from one index up to, but not including, another."""

HASH_BYTES = 32
EMPTY_ROOT = hashlib.sha256().digest()


def leaf_hash(data: bytes) -> bytes:
    return hashlib.sha256(b"\x00" + data).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return hashlib.sha256(b"\x01" + left + right).digest()


class MerkleTree:
    """A growing tree. It keeps the root of one full subtree for each bit set in `size`, largest first."""

    def __init__(self, leaves: Iterable[bytes] = ()) -> None:
        self.size = 0
        self._peaks: list[bytes] = []
        for leaf in leaves:
            self.add(leaf)

    def add(self, leaf: bytes) -> None:
        if len(leaf) != HASH_BYTES:
            raise ValueError("a leaf is the result of leaf_hash, not its data")
        # As in adding one to a binary number, each carry joins two subtrees of equal size.
        carries = self.size
        while carries & 1:
            leaf = node_hash(self._peaks.pop(), leaf)
            carries >>= 1
        self._peaks.append(leaf)
        self.size += 1

    def root(self) -> bytes:
        if not self._peaks:
            return EMPTY_ROOT
        *lefts, node = self._peaks
        for left in reversed(lefts):
            node = node_hash(left, node)
        return node


def root(leaves: Iterable[bytes]) -> bytes:
    return MerkleTree(leaves).root()


def inclusion_proof(leaves: Leaves, index: int, size: int) -> list[bytes]:
    """What shows that leaf `index` is in the tree of the first `size` leaves."""
    if not 0 <= index < size:
        raise ValueError(f"a tree of {size} leaves has no leaf {index}")
    return [_subtree_root(leaves, sibling) for sibling in _inclusion_path(index, size)]


def consistency_proof(leaves: Leaves, old_size: int, size: int) -> list[bytes]:
    """What shows that the tree of `size` leaves begins with the tree of `old_size` leaves."""
    if not 0 < old_size <= size:
        raise ValueError(f"there is no proof that a tree grew from {old_size} leaves to {size}")
    shared, siblings = _consistency_path(old_size, size)
    # A shared subtree that starts at 0 is the old tree, whose root the verifier has.
    subtrees = [shared, *siblings] if shared.start else siblings
    return [_subtree_root(leaves, subtree) for subtree in subtrees]


def verify_inclusion(*, leaf: bytes, index: int, size: int, proof: Sequence[bytes], root: bytes) -> bool:
    if not 0 <= index < size:
        return False
    siblings = _inclusion_path(index, size)
    if len(proof) != len(siblings) or not _are_hashes(leaf, *proof):
        return False
    node = leaf
    for sibling, other in zip(siblings, proof, strict=True):
        node = node_hash(other, node) if sibling.start < index else node_hash(node, other)
    return node == root


def verify_consistency(*, old_size: int, old_root: bytes, size: int, root: bytes, proof: Sequence[bytes]) -> bool:
    """Every tree begins with the empty one, so a proof from size 0 shows nothing and is not accepted."""
    if not 0 < old_size <= size:
        return False
    if old_size == size:
        return not proof and old_root == root
    shared, siblings = _consistency_path(old_size, size)
    hashes = list(proof) if shared.start else [old_root, *proof]
    if len(hashes) != len(siblings) + 1 or not _are_hashes(*hashes):
        return False
    # The old tree is the shared subtree and all to its left; the new tree has what is to its right too.
    old = new = hashes[0]
    for sibling, other in zip(siblings, hashes[1:], strict=True):
        if sibling.start < shared.start:
            old, new = node_hash(other, old), node_hash(other, new)
        else:
            new = node_hash(new, other)
    return old == old_root and new == root


def _inclusion_path(index: int, size: int) -> list[range]:
    """The siblings of the nodes from a leaf up to the root, each as the leaves under it."""
    subtree, siblings = range(size), []
    while subtree.stop - subtree.start > 1:
        subtree, sibling = _descend(subtree, index)
        siblings.append(sibling)
    return siblings[::-1]


def _consistency_path(old_size: int, size: int) -> tuple[range, list[range]]:
    """The largest subtree that ends where the old tree does, and the siblings from it up to the root."""
    subtree, siblings = range(size), []
    while subtree.stop != old_size:
        subtree, sibling = _descend(subtree, old_size - 1)
        siblings.append(sibling)
    return subtree, siblings[::-1]


def _descend(subtree: range, index: int) -> tuple[range, range]:
    """The child that holds `index`, and the other. The left child is the largest full tree that leaves a right one."""
    split = 1 << ((subtree.stop - subtree.start - 1).bit_length() - 1)
    left, right = subtree[:split], subtree[split:]
    return (left, right) if index in left else (right, left)


def _subtree_root(leaves: Leaves, subtree: range) -> bytes:
    tree = MerkleTree(leaves(subtree.start, subtree.stop))
    if tree.size != len(subtree):
        raise ValueError(f"asked for {len(subtree)} leaves from index {subtree.start}, and read {tree.size}")
    return tree.root()


def _are_hashes(*hashes: bytes) -> bool:
    return all(len(value) == HASH_BYTES for value in hashes)
