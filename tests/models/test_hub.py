import httpx2
import huggingface_hub
import pytest

from sqlparley.errors import ModelError
from sqlparley.folders import cache_folder
from sqlparley.models.hub import HubModel

MODEL = HubModel("nobody/tiny", "0" * 40, ("a.json", "onnx/b.onnx"))


def test_files_put_in_place_by_hand_are_used():
    (cache_folder() / "tiny/onnx").mkdir(parents=True)
    for name in MODEL.files:
        (cache_folder() / "tiny" / name).touch()
    assert MODEL.fetch() == cache_folder() / "tiny"


def test_being_offline_is_reported_without_the_downloads_retries(monkeypatch):
    def offline(*_, **__):
        raise httpx2.ConnectError("no route")

    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", offline)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *_, **__: pytest.fail("retried"))
    with pytest.raises(ModelError, match=r"put a\.json, onnx/b\.onnx from"):
        MODEL.fetch()
