import json
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

import seqa_datasets
from seqa_bench.evaluation.questions import Questions
from seqa_bench.examples import examples_of
from seqa_bench.models import Options, load_models
from seqa_bench.models.huggingface.blip import Blip
from seqa_bench.predictions import evaluate, predict
from seqa_core import SeqaError
from seqa_core.example import Example
from tests.tiny_models import FAMILIES, save_family

SHORT = Options(max_new_tokens=6, dtype="float32")


@pytest.fixture(autouse=True)
def own_store(tmp_path, monkeypatch):
    monkeypatch.setenv("SEQA_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="module")
def corpus(demo):
    return seqa_datasets.augment(demo, count=2)


@pytest.fixture(scope="module")
def examples(corpus):
    """Twelve phrasings about each of two images."""
    return sorted(examples_of(corpus.split("test").head(24)))


def loaded(name, options=SHORT):
    return load_models([name], options)[0]


def one_by_one(model, examples):
    return [model.answer_plainly([example])[0] for example in examples]


@pytest.mark.parametrize("kind", ["blip", "chat"])
def test_each_image_is_encoded_once_and_the_answers_are_the_plain_ones(models, examples, kind):
    model = loaded(models[kind])
    plain = one_by_one(model, examples)
    model.answer(examples[:1])
    seen = []
    tower = model.network.vision_model if kind == "blip" else model.network.model.vision_tower
    tower.register_forward_hook(lambda module, args, output: seen.append(len(output[0])))
    assert model.answer(examples) == plain and len(set(plain)) > 1
    assert seen == [1, 1] and (kind == "blip" or model.can_pack)


@pytest.mark.parametrize("batch_size", [5, 128])
def test_replies_that_end_at_different_steps_are_the_plain_ones(models, examples, batch_size):
    model = loaded(models["chat"], replace(SHORT, max_new_tokens=12, batch_size=batch_size))
    model.network.generation_config.eos_token_id = list(range(3, len(model.tokenizer), 4))
    plain = one_by_one(model, examples)
    assert model.answer(examples) == plain and len({len(reply.text.split()) for reply in plain}) > 2


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_answers_as_its_own_generate_does(tiny_tokenizer, examples, family):
    if FAMILIES[family].needs_torchvision:
        pytest.importorskip("torchvision", reason="This family's processor needs the extra `vision`.")
    model = loaded(save_family(family, tiny_tokenizer, Path(family)))
    asked = [*examples[::5], Example((*examples[0].images, *examples[-1].images), "where", ("left", "right"))]
    assert model.answer(asked) == one_by_one(model, asked)
    assert model.can_pack == FAMILIES[family].can_pack


def test_a_missing_torchvision_names_the_extra(python):
    Path("qwen").mkdir()
    Path("qwen/config.json").write_text('{"model_type": "qwen2_5_vl"}')
    Path("qwen/preprocessor_config.json").write_text('{"image_processor_type": "Qwen2VLImageProcessor"}')
    script = "import sys; sys.modules['torchvision'] = None; import seqa_bench.cli; seqa_bench.cli.main()"
    assert 'pip install ".[vision]"' in python("-c", script, "eval", "qwen", "--data=demo", check=False).stderr


@pytest.mark.parametrize(("kind", "advice"), [("llava_mistral", "llava-med.*-hf"), ("llava_qwen2", "Vision-7B-hf")])
def test_an_original_llava_checkpoint_names_the_converted_one(kind, advice):
    Path("config.json").write_text(json.dumps({"model_type": kind}))
    with pytest.raises(SeqaError, match=advice):
        loaded(".")


def test_thinking_is_off_unless_asked_for_and_then_has_room(models, examples):
    import shutil

    folder = Path(shutil.copytree(models["chat"], "thinker"))
    template = folder / "chat_template.jinja"
    template.write_text(template.read_text() + "<think>{% if not enable_thinking %}</think>{% endif %}")
    assert loaded(folder, Options()).token_limit == 20
    assert loaded(folder, Options(thinking=True)).token_limit == 4096
    (reply,) = loaded(folder, replace(SHORT, thinking=True)).answer(examples[:1])
    assert reply.text.startswith("<think>") and reply.status == "cut off"


def test_a_model_loads_with_a_dtype_and_a_device_map(models, examples):
    model = loaded(models["chat"], replace(SHORT, dtype="bfloat16", device_map="auto"))
    assert len(model.answer(examples[:2])) == 2 and str(model.network.dtype) == "torch.bfloat16"
    with pytest.raises(SeqaError, match="--quantization takes 4bit, 8bit"):
        loaded(models["chat"], replace(SHORT, quantization="tiny")).answer(examples[:1])


def test_an_option_that_no_model_heeds_is_refused(models):
    with pytest.raises(SeqaError, match="--instruction would be ignored: it does not apply to blip"):
        loaded(models["blip"], Options(instruction="Be brief."))


def test_a_killed_job_goes_on_where_it_stopped(models, corpus, monkeypatch):
    options, answer, calls = replace(SHORT, batch_size=6), Blip.answer, []

    def counted(self, examples):
        calls.append(examples)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return answer(self, examples)

    monkeypatch.setattr(Blip, "answer", counted)
    with pytest.raises(KeyboardInterrupt):
        predict(models["blip"], corpus, out=Path("p.jsonl"), groups=12, options=options)
    rows = predict(models["blip"], corpus, out=Path("p.jsonl"), groups=12, options=options)
    answered = [example for batch in calls[:2] + calls[3:] for example in batch]
    assert sorted(answered) == sorted(examples_of(Questions(corpus, groups=12).rows))
    assert pl.read_ndjson("p.jsonl")["prediction"].equals(rows["prediction"])


def test_two_processes_give_the_same_file(models, two_processes, demo, monkeypatch):
    command = ["predict", models["blip"], "demo", "--groups=12", "--dtype=float32", "--out=two.jsonl"]
    two_processes("-m", "seqa_bench.cli", *command)
    monkeypatch.setenv("SEQA_CACHE", str(Path("empty").resolve()))
    predict(models["blip"], demo, out=Path("one.jsonl"), groups=12, options=Options(dtype="float32"))
    assert Path("two.jsonl").read_text() == Path("one.jsonl").read_text()


def test_any_function_can_be_evaluated(demo):
    scores = evaluate(lambda images, questions: ["yes" if image.size == (96, 96) else "" for image in images], demo)
    assert (scores["accuracy_closed"], scores["accuracy_open"]) == (0.9, 0)
