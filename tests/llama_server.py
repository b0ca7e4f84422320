"""A real llama.cpp server on a loopback port, and a small chat model for it to serve."""

import json
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches NumPy the bfloat16 of the published weights)
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors import safe_open

from sqlparley.folders import cache_folder

PROGRAM = shutil.which("llama-server")
REPOSITORY = "HuggingFaceTB/SmolLM2-360M-Instruct"
REVISION = "a10cc1512eabd3dde888204e902eca88bddb4951"
START_SECONDS = 120

Tensors = Callable[[str], np.ndarray]


@contextmanager
def llama_server(model: Path, *options: str) -> Iterator[str]:
    """Yields the base URL once the model is loaded."""
    assert PROGRAM, "llama-server is not on PATH"
    command = [PROGRAM, "--model", str(model), "--host", "127.0.0.1", "--port", "0", *options]
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log) as process,
    ):
        try:
            yield _wait_for_address(process, Path(log.name)) + "/v1"
        finally:
            process.kill()


def _wait_for_address(process: subprocess.Popen[bytes], log: Path) -> str:
    give_up_at = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < give_up_at:
        if found := re.search(rb"listening on (http://127\.0\.0\.1:\d+)\s", log.read_bytes()):
            return found[1].decode()
        time.sleep(0.1)
    raise RuntimeError(f"llama-server did not start:\n{log.read_text(errors='replace')[-2000:]}")


def smollm_gguf(repository: str = REPOSITORY, revision: str = REVISION) -> Path:
    """A SmolLM2 chat model as an 8-bit GGUF file, converted on first use and then cached."""
    target = cache_folder() / "gguf" / f"{Path(repository).name}-{revision[:8]}-q8_0.gguf"
    if not target.exists():
        write_gguf(target, repository, revision)
    return target


def write_gguf(target: Path, repository: str, revision: str, take: Tensors | None = None) -> None:
    """`take` gives a float32 tensor by its name in the checkpoint, in place of the published one."""

    def fetch(name: str) -> Path:
        return Path(hf_hub_download(repository, name, revision=revision))

    config, tokenizer, tokenizer_config = (
        json.loads(fetch(f"{name}.json").read_bytes())
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        draft = Path(folder) / target.name
        writer = gguf.GGUFWriter(draft, "llama")
        _add_shape(writer, config)
        _add_tokenizer(writer, tokenizer, config)
        writer.add_chat_template(tokenizer_config["chat_template"])
        _add_weights(writer, fetch("model.safetensors"), config, take)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        draft.replace(target)


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def _add_tokenizer(
    writer: gguf.GGUFWriter, tokenizer: dict[str, Any], config: dict[str, Any]
) -> None:
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _add_weights(
    writer: gguf.GGUFWriter, weights: Path, config: dict[str, Any], take: Tensors | None
) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    eight_bit = gguf.GGMLQuantizationType.Q8_0
    with safe_open(weights, "numpy") as tensors:
        for name in tensors.offset_keys():
            tensor = take(name) if take else tensors.get_tensor(name).astype(np.float32)
            gguf_name = names.get_name(name, try_suffixes=[".weight"])
            if name.endswith(("q_proj.weight", "k_proj.weight")):
                # The checkpoint rotates a head's two halves; llama.cpp rotates neighbouring rows.
                halves = tensor.reshape(-1, 2, head_size // 2, tensor.shape[1])
                tensor = halves.swapaxes(1, 2).reshape(tensor.shape)
            if tensor.ndim == 1:
                writer.add_tensor(gguf_name, tensor)
            else:
                writer.add_tensor(gguf_name, gguf.quantize(tensor, eight_bit), raw_dtype=eight_bit)
