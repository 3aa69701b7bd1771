import hashlib
import json
from base64 import b64decode

import pytest

from batonlog.store import merkle
from tests.shared import CORPUS, needs_shared

LEAVES = [merkle.leaf_hash(f"event {number}".encode()) for number in range(20)]
SIZES = range(1, len(LEAVES) + 1)


def read(start, stop):
    return iter(LEAVES[start:stop])


def defined_root(leaves):
    if len(leaves) == 1:
        return leaves[0]
    split = max(2**power for power in range(8) if 2**power < len(leaves))
    return hashlib.sha256(b"\x01" + defined_root(leaves[:split]) + defined_root(leaves[split:])).digest()


def spoiled(value):
    return bytes([value[0] ^ 1]) + value[1:]


def spoiled_proofs(proof):
    yield [*proof, LEAVES[0]]
    for at, value in enumerate(proof):
        yield [*proof[:at], spoiled(value), *proof[at + 1 :]]
        yield proof[:at] + proof[at + 1 :]


def test_a_growing_tree_has_the_defined_root_at_every_size():
    tree = merkle.MerkleTree()
    assert tree.root() == merkle.root([]) == hashlib.sha256(b"").digest()
    for leaf in LEAVES:
        tree.add(leaf)
        assert tree.root() == merkle.root(iter(LEAVES[: tree.size])) == defined_root(LEAVES[: tree.size])


def test_a_leaf_is_hashed_behind_a_zero_byte():
    assert merkle.leaf_hash(b"x") == hashlib.sha256(b"\x00x").digest()


@pytest.mark.parametrize("size", SIZES)
def test_every_leaf_is_proved_and_any_spoiled_hash_is_caught(size):
    for index in range(size):
        proof = merkle.inclusion_proof(read, index, size)
        claim = {"leaf": LEAVES[index], "index": index, "size": size, "root": defined_root(LEAVES[:size])}
        assert merkle.verify_inclusion(**claim, proof=proof)
        lies = [{name: spoiled(claim[name])} for name in ("leaf", "root")] + [{"index": index + 1}]
        assert not any(merkle.verify_inclusion(**claim | lie, proof=proof) for lie in lies)
        assert not any(merkle.verify_inclusion(**claim, proof=bad) for bad in spoiled_proofs(proof))


@pytest.mark.parametrize("size", SIZES)
def test_growth_from_every_size_is_proved_and_any_spoiled_hash_is_caught(size):
    for old_size in range(1, size + 1):
        proof = merkle.consistency_proof(read, old_size, size)
        roots = {"old_root": defined_root(LEAVES[:old_size]), "root": defined_root(LEAVES[:size])}
        claim = {"old_size": old_size, "size": size, **roots}
        assert merkle.verify_consistency(**claim, proof=proof)
        assert not any(merkle.verify_consistency(**claim | {name: spoiled(roots[name])}, proof=proof) for name in roots)
        assert not any(merkle.verify_consistency(**claim, proof=bad) for bad in spoiled_proofs(proof))


def test_nothing_is_proved_of_leaves_that_are_not_there():
    with pytest.raises(ValueError, match="no leaf 3"):
        merkle.inclusion_proof(read, 3, 3)
    with pytest.raises(ValueError, match="from 0 leaves"):
        merkle.consistency_proof(read, 0, 3)
    with pytest.raises(ValueError, match="and read 4"):
        merkle.inclusion_proof(read, 0, 30)
    with pytest.raises(ValueError, match="not its data"):
        merkle.root([b"event"])


def accepts(vector):
    proof = [b64decode(value) for value in vector["proof"] or ()]
    if "leafIdx" in vector:
        leaf, root = b64decode(vector["leafHash"]), b64decode(vector["root"])
        index, size = vector["leafIdx"], vector["treeSize"]
        return merkle.verify_inclusion(leaf=leaf, index=index, size=size, proof=proof, root=root)
    old_root, root = b64decode(vector["root1"]), b64decode(vector["root2"])
    old_size, size = vector["size1"], vector["size2"]
    return merkle.verify_consistency(old_size=old_size, old_root=old_root, size=size, root=root, proof=proof)


@needs_shared
def test_the_verifiers_agree_with_every_published_vector():
    vectors = {path: json.loads(path.read_text()) for path in (CORPUS / "merkle").rglob("*.json")}
    assert len(vectors) == 196
    assert [path for path, vector in vectors.items() if accepts(vector) == vector["wantErr"]] == []
