"""What sqlparley.json tells the embedded model."""

import json
import shutil

import pytest

from sqlparley.errors import UsageError
from sqlparley.models.embedded import EmbeddedModel
from sqlparley.models.embedded.adapter import CONFIG, DESCRIPTION, SHIPPED, WEIGHTS


def described(folder, **description):
    shutil.copy(SHIPPED / CONFIG, folder)
    (folder / WEIGHTS).touch()
    (folder / DESCRIPTION).write_text(json.dumps({"sql_form": "full", **description}))
    return EmbeddedModel(folder)


def test_the_shipped_adapter_names_its_databases():
    databases = EmbeddedModel().databases
    assert "department_management" in databases
    assert not databases & {"chinook", "chinook_1", "store_1", "concert_singer", "car_1"}


def test_the_format_and_databases_may_be_left_out(tmp_path):
    model = described(tmp_path)
    assert (model.traits.format, model.databases) == ("compact", set())
    model = described(tmp_path, format="general", databases=["shop"])
    assert (model.traits.format, model.databases) == ("general", {"shop"})


@pytest.mark.parametrize("wrong", [{"format": "prose"}, {"databases": "shop"}, {"databases": [1]}])
def test_a_wrong_description(tmp_path, wrong):
    with pytest.raises(UsageError, match=next(iter(wrong))):
        described(tmp_path, **wrong)
