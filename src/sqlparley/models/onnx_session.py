"""The one place that imports onnxruntime."""

import os
from pathlib import Path

from sqlparley.errors import UsageError

# Official builds report usage to Microsoft unless this is set before they are loaded.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime as ort
from onnxruntime.capi import onnxruntime_pybind11_state as state

__all__ = ["LOAD_ERRORS", "open_session", "ort"]

# onnxruntime's exceptions share no base class.
LOAD_ERRORS: tuple[type[Exception], ...] = (
    *(state.Fail, state.InvalidArgument, state.InvalidGraph, state.InvalidProtobuf),
    *(state.NoSuchFile, state.NotImplemented, state.RuntimeException, OSError, ValueError),
)


def open_session(path: Path, *, optimise: bool) -> ort.InferenceSession:
    ort.disable_telemetry_events()
    options = ort.SessionOptions()
    options.intra_op_num_threads = _threads()
    options.log_severity_level = 4  # failures arrive as exceptions
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if not optimise:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    return ort.InferenceSession(path, options, ["CPUExecutionProvider"])


def _threads() -> int:
    """0 leaves it to onnxruntime, which takes one for each physical core."""
    chosen = os.environ.get("SQLPARLEY_THREADS") or "0"
    if not chosen.isdecimal():
        raise UsageError(f"SQLPARLEY_THREADS must be a whole number, not {chosen!r}.")
    return int(chosen)
