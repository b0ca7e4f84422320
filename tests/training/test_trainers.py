"""Whole runs of the commands, on a tiny model with random weights."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from statistics import fmean

import pytest
from replies import COMPACT, PLAIN, compact, scripted
from typer.testing import CliRunner

torch = pytest.importorskip("torch")
peft = pytest.importorskip("peft")

import transformers  # noqa: E402
from safetensors.torch import load_file  # noqa: E402
from tiny_models import example, read_lines, write_lines, write_model  # noqa: E402

from sqlparley.cli.train import app  # noqa: E402
from sqlparley.errors import UsageError  # noqa: E402
from sqlparley.models.embedded import EmbeddedModel  # noqa: E402
from sqlparley.models.embedded.adapter import WEIGHTS, read_adapter  # noqa: E402
from sqlparley.models.protocol import Message  # noqa: E402
from sqlparley.training import grpo, run  # noqa: E402
from sqlparley.training.options import ModelOptions  # noqa: E402
from sqlparley.training.policy import Policy  # noqa: E402

QUESTIONS = {"what are they called": "name", "how old are they": "age"}
REPLIES = [compact(f"select {c} from pets", f"pets({c})", "select") for c in QUESTIONS.values()]
WITHOUT = [f"--without={stage}" for stage in PLAIN]
ONE_AFTER_ANOTHER = """
import json, sys
from sqlparley.cli.train import app
for command in json.loads(sys.argv[1]):
    app(command, standalone_mode=False)
"""


def invoke(command):
    return CliRunner().invoke(app, command, catch_exceptions=False).stdout


def weights(folder):
    return load_file(folder / WEIGHTS)


class Bench:
    """A model, and examples that give either reply to either question: only rewards tell which."""

    def __init__(self, folder):
        self.folder, self.warm = folder, folder / "warm"
        with closing(sqlite3.connect(folder / "pets.db")) as pets, pets:
            pets.execute("create table pets as select 'Rex' as name, 3 as age")
        database, model = scripted(folder / "pets.db", REPLIES[0], traits=COMPACT)
        prompts = [database.ask(q) and model.requests[-1].messages[0].content for q in QUESTIONS]
        self.base = write_model(folder / "base", [*prompts, *REPLIES, "user assistant"])
        self.examples = [example(prompt, reply) for prompt in prompts for reply in REPLIES]
        write_lines(folder / "examples.jsonl", self.examples)
        questions = [
            {"db_id": "pets", "question": question, "sql": f"select {column} from pets"}
            for question, column in [*QUESTIONS.items(), ("broken gold", "colour")]
        ]
        write_lines(folder / "questions.jsonl", questions)
        write_lines(folder / "age.jsonl", questions[1:])

    def sft(self, out, *options, file="examples.jsonl"):
        common = ["--base", self.base, "--precision=fp32", "--rate=0.01", "--rank=8"]
        return ["sft", str(self.folder / file), "--out", str(out), *common, *options]

    def grpo(self, out, *options, file="questions.jsonl"):
        inputs = [str(self.folder / file), "--databases", str(self.folder)]
        common = ["--start", str(self.warm), "--precision=fp32", "--batch=2", "--max-turns=1"]
        return ["grpo", *inputs, "--out", str(out), "--rate=0.002", *common, *WITHOUT, *options]

    def short(self, folder):
        return {
            "sft": self.sft(folder / "sft", "--batch=3", "--epochs=2"),
            "grpo": self.grpo(folder / "grpo", "--steps=3", "--updates=2", "--no-filter"),
        }


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("SQLPARLEY_HOME", "SQLPARLEY_CACHE"):
            patch.setenv(name, str(tmp_path_factory.mktemp("own")))
        made = Bench(tmp_path_factory.mktemp("bench"))
        invoke(made.sft(made.warm, "--epochs=120"))
        for command in made.short(made.folder).values():
            invoke(command)
    return made


def test_sft_lowers_the_loss(bench):
    losses = [point["loss"] for point in read_lines(bench.warm / run.CURVE)]
    assert losses[0] > 5
    assert losses[-1] < 0.1


def test_the_loss_is_on_the_models_own_tokens_only(bench, tmp_path):
    record = example("how old", "refuse", "are they", "select age", "what", "pets")
    record["messages"][1]["train"] = False
    invoke(bench.sft(tmp_path / "out", file=write_lines(tmp_path / "one.jsonl", [record])))

    tokenizer = transformers.AutoTokenizer.from_pretrained(bench.base)
    model = transformers.AutoModelForCausalLM.from_pretrained(bench.base)
    tokens, labels = [], []
    for place, message in enumerate(record["messages"]):
        parts = f"<|im_start|>{message['role']}\n", f"{message['content']}<|im_end|>", "\n"
        head, body, tail = map(tokenizer.encode, parts)
        tokens += head + body + tail
        labels += [-100] * len(head) + [t if place in (3, 5) else -100 for t in body] + [-100]
    expected = model(torch.tensor([tokens]), labels=torch.tensor([labels])).loss.item()
    assert read_lines(tmp_path / "out" / run.CURVE)[0]["loss"] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("weight", ["0", "0.25"])
def test_grpo_raises_the_reward(bench, tmp_path, weight):
    options = ["--steps=5", "--schema-weight", weight, "--no-filter"]
    said = invoke(bench.grpo(tmp_path, *options, file="age.jsonl"))
    assert "on 1 of 2 questions" in said
    right = [point["right"] for point in read_lines(tmp_path / run.CURVE)]
    assert right[0] < 0.75
    assert fmean(right[-2:]) > 0.85


def test_the_filter_drops_easy_questions(bench, tmp_path):
    write_lines(tmp_path / "names.jsonl", bench.examples[::2])
    start = ["--start", str(bench.warm), "--epochs=12", "--rate=0.002"]
    invoke(bench.sft(tmp_path / "names", *start, file=tmp_path / "names.jsonl"))
    said = invoke(bench.grpo(tmp_path / "out", "--steps=1", "--start", str(tmp_path / "names")))
    assert "on 1 of 3 questions" in said
    easy, hard, broken = (row["passes"] for row in read_lines(tmp_path / "out" / grpo.DIFFICULTY))
    assert (easy >= 6, hard < 6, broken) == (True, True, None)


def test_the_schema_track_ends_at_the_proposal(bench, tmp_path, monkeypatch):
    taught, lessons = [], grpo.lessons

    def watched(*arguments):
        taught.extend(found := lessons(*arguments))
        return found

    monkeypatch.setattr(grpo, "lessons", watched)
    invoke(bench.grpo(tmp_path, "--steps=1", "--no-filter"))
    tokenizer, texts = transformers.AutoTokenizer.from_pretrained(bench.base), set()
    for lesson in taught:
        [sample] = lesson.samples
        for track in lesson.tracks:
            written = sample.tokens[sample.given :][track.mask.numpy()].tolist()
            texts.add((track.weight, tokenizer.decode(written)))
    assert texts >= {(1, f"{reply}<|im_end|>") for reply in REPLIES}
    assert texts >= {(0.25, "propose: pets(name)\n"), (0.25, "propose: pets(age)\n")}
    assert not any("sql" in text for weight, text in texts if weight == 0.25)


def test_two_processes_give_the_same_update_as_one(bench, tmp_path):
    commands = bench.short(tmp_path)
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--no-python"]
    launch += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    ran = subprocess.run(
        [*launch, sys.executable, "-c", ONE_AFTER_ANOTHER, json.dumps([*commands.values()])],
        env=os.environ | {"CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert ran.stdout.count("Wrote") == 2, ran.stderr
    for name in commands:
        # A step moves a weight by about the rate, 0.002 or more.
        torch.testing.assert_close(
            weights(tmp_path / name), weights(bench.folder / name), atol=4e-4, rtol=0
        )


@pytest.mark.parametrize("name", ["sft", "grpo"])
def test_a_resumed_run_equals_an_unbroken_one(bench, tmp_path, monkeypatch, name):
    command, log, logged = bench.short(tmp_path)[name], run.Run._log, []

    def dying(self, point):
        log(self, point)
        logged.append(point["step"])
        if logged == [1, 2]:
            raise InterruptedError

    monkeypatch.setattr(run, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(run.Run, "_log", dying)
    with pytest.raises(InterruptedError):
        invoke(command)
    with pytest.raises(UsageError, match="other files or options"):
        invoke([*command, "--seed=1"])
    invoke(command)
    assert logged[:4] == [1, 2, 2, 3]
    torch.testing.assert_close(
        weights(tmp_path / name), weights(bench.folder / name), atol=0, rtol=0
    )
    assert [p["step"] for p in read_lines(tmp_path / name / run.CURVE)] == sorted({*logged})
    with pytest.raises(UsageError, match="would be overwritten"):
        invoke(command)


def test_a_time_limit_ends_the_run(bench, tmp_path):
    assert "after 1 step" in invoke(bench.sft(tmp_path, "--epochs=9", "--minutes=1e-9"))


def test_the_result_is_a_peft_adapter_that_knows_its_databases(bench, tmp_path):
    records = [example("how old", "refuse", database="zoo"), example("x" * 5000, "refuse")]
    options = ["--start", str(bench.warm), "--top-layers=1"]
    said = invoke(bench.sft(tmp_path, *options, file=write_lines(tmp_path / "zoo.jsonl", records)))
    assert "1 more were over" in said
    assert read_adapter(tmp_path).databases == {"pets", "zoo"}
    assert "pets, zoo" in (tmp_path / "README.md").read_text()
    assert (tmp_path / WEIGHTS).stat().st_mode == (tmp_path / "README.md").stat().st_mode
    before, after = weights(bench.warm), weights(tmp_path)
    assert all(torch.equal(before[name], after[name]) == (".0." in name) for name in before)

    tokens = Policy(ModelOptions(bench.base), torch.device("cpu"), 0).template.chat(
        [Message("user", bench.examples[0]["messages"][0]["content"])]
    )
    model = peft.AutoPeftModelForCausalLM.from_pretrained(bench.warm)
    written = model.generate(torch.tensor([tokens]), max_new_tokens=40, eos_token_id=2)[0]
    assert (
        transformers.AutoTokenizer.from_pretrained(bench.base).decode(written[len(tokens) : -1])
        in REPLIES
    )
    with pytest.raises(UsageError, match="Load it into a server"):
        EmbeddedModel(tmp_path)


@pytest.mark.parametrize(
    ("lines", "complaint"),
    [
        ([], "no examples"),
        ([[1]], 'line 1: expected an object with a list of "messages"'),
        ([example("a", "b"), example("a")], "line 2: there is no reply"),
        ([example("a", 1)], "message 2 needs"),
        ([example("a", "b", format="prose")], "compact or general"),
        ([example("a", "b"), example("a", "b", format="general")], 'one "format"'),
        ([example("x" * 5000, "b")], "Every example is longer"),
    ],
)
def test_bad_examples(bench, tmp_path, lines, complaint):
    with pytest.raises(UsageError, match=complaint):
        invoke(bench.sft(tmp_path / "out", file=write_lines(tmp_path / "bad.jsonl", lines)))
