"""The local embedding model: where it is, and the vector of a text."""

import os
from collections.abc import Callable
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from batonlog.domain.errors import BadInput
from batonlog.domain.wording import how_to_install

if TYPE_CHECKING:
    from numpy import float32
    from numpy.typing import NDArray

    Vectors = NDArray[float32]

NAME = "Xenova/all-MiniLM-L6-v2"
_TOKENIZER = "tokenizer.json"
_NETWORKS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_MOST_TOKENS = 256
_SECONDS_TO_REACH_THE_HUB = 3


class NoModel(BadInput):
    """Search by meaning cannot be done here."""


class EmbeddingModel:
    """Threads can share it."""

    def __init__(self, network: Path, tokenizer: Path) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        try:
            import onnxruntime  # type: ignore[import-untyped]
            from tokenizers import Tokenizer, Truncation

            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads, options.log_severity_level = 1, 4
            weights = network.read_bytes()
            self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
            self._inputs = [node.name for node in self._session.get_inputs()]
            stated = Tokenizer.from_file(str(tokenizer))
            stated.padding, stated.truncation = None, Truncation(max_length=_MOST_TOKENS)
            self._tokenizer = stated.compile()
            self.size = len(self.embed("a trial"))
        except Exception as error:  # Neither library has an error class of its own to catch.
            hint = "delete it to download it again, or set BATONLOG_MODEL to a folder with a sentence model"
            raise NoModel(f"the model cannot be used ({_brief(error)})", place=str(network), hint=hint) from None
        self.id = sha256(weights + tokenizer.read_bytes()).hexdigest()[:16]

    def embed(self, text: str) -> "Vectors":
        """Of length 1. Texts go one at a time: in a batch, an int8 model's vectors depend on their neighbours."""
        import numpy

        tokens = self._tokenizer.encode(text)
        given = {"input_ids": tokens.ids, "attention_mask": tokens.attention_mask, "token_type_ids": tokens.type_ids}
        inputs = {name: numpy.array([given[name]], dtype=numpy.int64) for name in self._inputs}
        output = self._session.run(None, inputs)[0][0]
        pooled = output.mean(axis=0) if output.ndim == 2 else output
        return numpy.asarray(pooled / numpy.linalg.norm(pooled), dtype=numpy.float32)


def load_model(say: Callable[[str], None]) -> EmbeddingModel:
    """From BATONLOG_MODEL, else the Hugging Face cache. The network is used only if neither has it."""
    if not all(map(find_spec, ("numpy", "onnxruntime", "tokenizers", "huggingface_hub"))):
        raise NoModel("the semantic extra is not installed", hint=how_to_install("semantic"))
    if folder := os.environ.get("BATONLOG_MODEL"):
        return _from_folder(Path(folder).expanduser())
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import try_to_load_from_cache

    names = (_NETWORKS[0], _TOKENIZER)
    cached = [path for name in names if isinstance(path := try_to_load_from_cache(NAME, name), str)]
    return EmbeddingModel(*map(Path, cached if len(cached) == len(names) else _download(names, say)))


def _from_folder(folder: Path) -> EmbeddingModel:
    network = next((folder / name for name in _NETWORKS if (folder / name).is_file()), None)
    if network is None or not (folder / _TOKENIZER).is_file():
        hint = f"it needs {_TOKENIZER}, and {_NETWORKS[0]} or {_NETWORKS[-1]}"
        raise NoModel("BATONLOG_MODEL names no model folder", place=str(folder), hint=hint)
    return EmbeddingModel(network, folder / _TOKENIZER)


def _download(names: tuple[str, ...], say: Callable[[str], None]) -> list[str]:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    try:
        # A download retries for a long time, so one quick question comes first.
        get_hf_file_metadata(hf_hub_url(NAME, names[0]), timeout=_SECONDS_TO_REACH_THE_HUB)
        say(f"Downloading the search model {NAME} (23 MB). This happens once.")
        return [hf_hub_download(NAME, name) for name in names]
    except Exception as error:  # The hub's errors differ with its version and its HTTP client.
        hint = "try again with a network, or set BATONLOG_MODEL to a folder that holds it"
        raise NoModel(f"the model {NAME} cannot be downloaded ({_brief(error)})", hint=hint) from None


def _brief(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:120] or type(error).__name__
