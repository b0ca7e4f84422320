"""The model in training: a Hugging Face causal model with a LoRA adapter."""

import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import torch
import transformers
from peft import LoraConfig, PeftModel, get_peft_model, get_peft_model_state_dict
from peft.tuners.lora import LoraLayer
from safetensors import SafetensorError
from safetensors.torch import save
from torch import Tensor

from sqlparley.errors import ModelError
from sqlparley.models.embedded.adapter import WEIGHTS
from sqlparley.models.embedded.chat import ChatMl
from sqlparley.models.embedded.files import BASE, TOKENIZER_FILE, is_base
from sqlparley.training.options import ModelOptions
from sqlparley.training.packing import ATTENTION, Pack, Sample, packs
from sqlparley.training.templates import OwnTemplate, Template

LAYER_NUMBER = re.compile(r"\.(\d+)\.")
PROBE = (Sample.of([5, 6], [7, 8, 9, 10]), Sample.of([5, 6], [11, 12, 13]))


class Policy:
    def __init__(self, options: ModelOptions, device: torch.device, seed: int) -> None:
        self.device, self.base = device, options.base_name()
        self._dtype = _dtype(options.precision, device)
        source = BASE.fetch() if self.base == BASE.repository else self.base
        transformers.logging.disable_progress_bar()
        torch.backends.cuda.enable_cudnn_sdp(False)  # it plans anew for each length of sequence
        try:
            model = transformers.AutoModelForCausalLM.from_pretrained(source, dtype=self._dtype)
            self.template = _template(source)
            torch.manual_seed(seed)
            self.model = _adapted(model, options).to(device).eval()  # eval: no dropout
        except (OSError, ValueError, RuntimeError, SafetensorError) as error:
            reason = str(error).strip().partition("\n")[0]
            raise ModelError(f"Cannot load {self.base} with its adapter: {reason}") from None
        config = model.config.get_text_config()
        self.context_tokens: int = getattr(config, "max_position_embeddings", options.max_tokens)
        self.context_tokens = min(self.context_tokens, options.max_tokens)
        self._prepare_layers(options.top_layers)
        self.parameters = {n: p for n, p in self.model.named_parameters() if p.requires_grad}
        self.pack_tokens = options.pack_tokens if self._can_pack() else 0

    def autocast(self) -> AbstractContextManager[object]:
        return torch.autocast(self.device.type, torch.bfloat16, self._dtype == torch.bfloat16)

    def tensor(self, numbers: object) -> Tensor:
        return torch.tensor(numbers, dtype=torch.long, device=self.device)

    def inputs(self, pack: Pack) -> dict[str, object]:
        tokens = self.tensor([pack.tokens])
        inputs: dict[str, object] = {"input_ids": tokens, "attention_mask": torch.ones_like(tokens)}
        if self.pack_tokens:
            inputs["position_ids"] = self.tensor([pack.positions])
            inputs["packed_blocks"] = pack.blocks(self.device)
        return inputs

    def log_probabilities(
        self, samples: Sequence[Sample], temperature: float = 1.0
    ) -> Iterator[dict[int, Tensor]]:
        """Of the written tokens, by the sample's place, for as many at a time as fit in memory."""
        for pack in packs(samples, self.pack_tokens):
            yield self._read(pack, samples, temperature)

    def save(self, folder: Path) -> None:
        """PEFT's two files, in half precision."""
        state = get_peft_model_state_dict(self.model, save_embedding_layers=False)
        tensors = {name: tensor.half().cpu().contiguous() for name, tensor in state.items()}
        # Not save_file, whose file only its owner can read: a server may run as someone else.
        (folder / WEIGHTS).write_bytes(save(tensors, metadata={"format": "pt"}))
        config = self.model.active_peft_config
        config.base_model_name_or_path, config.inference_mode = self.base, True
        config.revision = BASE.revision if self.base == BASE.repository else None
        config.save_pretrained(str(folder))

    def _read(self, pack: Pack, samples: Sequence[Sample], temperature: float) -> dict[int, Tensor]:
        members = [samples[member] for member in pack.members]
        places = [
            p for s, path in zip(members, pack.paths, strict=True) for p in path[s.given - 1 :]
        ]
        wanted, rows = torch.unique(self.tensor(places), return_inverse=True)
        with self.autocast():
            output = self.model(**self.inputs(pack), use_cache=False, logits_to_keep=wanted)
        logits = output.logits[0]
        if len(logits) > len(wanted):  # the model ignores logits_to_keep
            logits = logits[wanted]
        labels = self.tensor([token for s in members for token in s.tokens[s.given :].tolist()])
        found = (logits.float() / temperature).log_softmax(-1)[rows, labels]
        return dict(zip(pack.members, found.split([s.written for s in members]), strict=True))

    def _prepare_layers(self, top: int | None) -> None:
        """The backward pass stops at the lowest layer that is trained."""
        modules = [(n, m) for n, m in self.model.named_modules() if isinstance(m, LoraLayer)]
        numbers = [int(found[1]) if (found := LAYER_NUMBER.search(n)) else 0 for n, _ in modules]
        for number, (_, module) in zip(numbers, modules, strict=True):
            module.cast_input_dtype_enabled = False  # autocast would only cast it back
            if top and number <= max(numbers) - top:
                module.requires_grad_(False)
                module.merge()

    @torch.no_grad()
    def _can_pack(self) -> bool:
        """Whether tokens meet only in attention that we can steer. Recurrent layers mix them."""
        model = self.model.get_base_model()
        if model.config._attn_implementation != "sdpa" or not model.is_backend_compatible():
            return False
        model.set_attn_implementation(ATTENTION)
        self.pack_tokens = sum(len(sample.tokens) for sample in PROBE)
        other = Sample.of([5, 6], [4, 3, 2, 1])
        [one], [two] = (self.log_probabilities(pair) for pair in (PROBE, (other, PROBE[1])))
        return torch.allclose(one[1], two[1], atol=1e-5)


def _template(source: str | Path) -> Template:
    if not is_base(str(source)):
        return OwnTemplate(source)
    return ChatMl((Path(source) if Path(source).is_dir() else BASE.fetch()) / TOKENIZER_FILE)


def _adapted(model: transformers.PreTrainedModel, options: ModelOptions) -> PeftModel:
    if start := options.start_folder():
        return PeftModel.from_pretrained(model, start, is_trainable=True, torch_device="cpu")
    config = LoraConfig(
        task_type="CAUSAL_LM", r=options.rank, lora_alpha=32, target_modules="all-linear"
    )
    return get_peft_model(model, config)


def _dtype(precision: str, device: torch.device) -> torch.dtype:
    if precision == "auto" and device.type == "cuda":
        precision = "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp32"
    elif precision == "auto" and device.type == "cpu":
        precision = "bf16" if torch.cpu._is_avx512_bf16_supported() else "fp32"
    return torch.bfloat16 if precision == "bf16" else torch.float32
