"""The options that the training commands share."""

from dataclasses import fields
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Context, Option

from sqlparley.cli.options import given
from sqlparley.errors import UsageError
from sqlparley.settings import Settings

if TYPE_CHECKING:
    from sqlparley.training.options import ModelOptions

LIBRARIES = ("torch", "accelerate", "transformers", "peft")
SOURCES_HELP = "Dialogue files, .txt files of a schema with conversations, or folders of those."

Questions = Annotated[
    list[Path], Argument(metavar="FILE...", help="Questions with their SQL, as for eval.")
]
SourceDatabases = Annotated[
    Path | None, Option(metavar="DIR", help="The databases that the dialogue files name.")
]
Out = Annotated[
    Path, Option(metavar="DIR", help="The adapter's folder. A killed run resumes here.")
]
Seed = Annotated[int, Option(min=0, max=2**32, metavar="N", help="Fixes every draw.")]
Rate = Annotated[float, Option(metavar="R", help="The learning rate.")]
Minutes = Annotated[float | None, Option(metavar="M", help="Finish within this training time.")]

Base = Annotated[
    str | None, Option(metavar="NAME", help="A Hugging Face model, or its folder, to adapt anew.")
]
Start = Annotated[
    Path | None, Option(metavar="DIR", help="An adapter to continue. [default: the shipped one]")
]
Rank = Annotated[int, Option(min=1, max=1024, metavar="N", help="Of a new adapter.")]
TopLayers = Annotated[
    int | None, Option(min=1, metavar="N", help="Train only the last N layers, which is quicker.")
]
MaxTokens = Annotated[int, Option(min=16, metavar="N", help="Of a prompt with its reply.")]
PackTokens = Annotated[
    int, Option(min=1, metavar="N", help="Tokens in one pass. Fewer take less memory.")
]
Precision = Annotated[
    Literal["auto", "bf16", "fp32"], Option(help="auto is bf16 where the hardware has it.")
]


def need(*libraries: str) -> None:
    if missing := [name for name in libraries if not find_spec(name)]:
        raise UsageError(
            f"Training needs {', '.join(missing)}. In a clone of sqlparley: pip install '.[train]'"
        )


def model_options(context: Context) -> "ModelOptions":
    from sqlparley.training.options import ModelOptions

    chosen = given(context, tuple(field.name for field in fields(ModelOptions)))
    start = chosen.pop("start", None)
    return ModelOptions(start=Path(start) if start else None, **chosen)


def settings(context: Context) -> Settings:
    without, enable = (frozenset(context.params[name] or ()) for name in ("without", "enable"))
    return Settings(without, enable, **given(context, ("max_turns", "prefill", "timeout")))
