"""Merges and quantises the model once, however many processes ask and wherever one is killed."""

import json
import os
import shutil
import sys
from contextlib import AbstractContextManager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout
from safetensors import SafetensorError
from tqdm import tqdm

from sqlparley.errors import ModelError
from sqlparley.models.embedded.adapter import Adapter
from sqlparley.models.embedded.files import BASE, GRAPH_FILE, TOKENIZER_FILE, WEIGHTS_FILE
from sqlparley.models.embedded.graph import LlamaWriter
from sqlparley.models.embedded.weights import MergedWeights


def build(adapter: Adapter, folder: Path) -> None:
    """The folder appears whole, by one rename. The system frees the lock of a killed builder."""
    draft = folder.with_name(folder.name + ".draft")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with _acquired(FileLock(folder.with_name(folder.name + ".lock"))):
            if folder.exists():
                return
            base = BASE.fetch()
            shutil.rmtree(draft, ignore_errors=True)
            try:
                _write(base, adapter, draft)
                draft.rename(folder)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
    except OSError as error:
        raise ModelError(
            f"The model cannot be built in {folder.parent}: {error.strerror}. It needs 0.5 GB; "
            "set SQLPARLEY_CACHE to use another folder."
        ) from None


def _acquired(lock: BaseFileLock) -> AbstractContextManager[object]:
    try:
        return lock.acquire(blocking=False)
    except Timeout:
        print("Waiting for another process that is building the model...", file=sys.stderr)
        return lock.acquire()


def _write(base: Path, adapter: Adapter, draft: Path) -> None:
    draft.mkdir()
    try:
        config = json.loads((base / "config.json").read_bytes())
        weights = MergedWeights(base / "model.safetensors", adapter)
        with (draft / WEIGHTS_FILE).open("wb") as data:
            writer = LlamaWriter(config, weights, data)
            layers = tqdm(range(writer.layer_count), "Building the model (once)", unit="layer")
            (draft / GRAPH_FILE).write_bytes(writer.write(layers).SerializeToString())
    except (SafetensorError, KeyError, ValueError) as error:
        raise ModelError(
            f"{adapter.weights} or a file in {base} is damaged or of another model: {error}"
        ) from None
    shutil.copyfile(base / TOKENIZER_FILE, draft / TOKENIZER_FILE)
    for path in draft.iterdir():  # after a power cut, the rename must not outlive the contents
        with path.open("r+b") as file:
            os.fsync(file.fileno())
