import json
import shutil
from pathlib import Path

import datasets
import polars as pl
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file
from transformers import (
    AutoModel,
    AutoProcessor,
    Dinov2Config,
    Dinov2Model,
    ResNetConfig,
    ResNetModel,
    SiglipConfig,
    SiglipModel,
    TrainerCallback,
    ViTImageProcessorPil,
    pipeline,
)

import seqa_datasets
from medbiasx_trainer import AnswerHeads, MedBiasXArguments, MedBiasXTrainer, attention_map
from medbiasx_trainer.classifier import processing
from medbiasx_trainer.classifier.assembly import ModelArguments, new_model, saved_model
from medbiasx_trainer.classifier.augmentation import random_views
from medbiasx_trainer.classifier.candidates import Candidates
from medbiasx_trainer.classifier.features import image_features
from medbiasx_trainer.classifier.fusions import FUSIONS
from medbiasx_trainer.classifier.image_encoder import pooled_regions
from medbiasx_trainer.classifier.prediction import answer_rows
from medbiasx_trainer.loop.building import build_trainer
from medbiasx_trainer.loop.sampling import GroupSampler
from medbiasx_trainer.loop.saving import save_trained
from medbiasx_trainer.presets import preset_arguments
from seqa_core import SeqaError
from seqa_core.cache import file_digest
from seqa_core.images import open_image

SCRIPT = Path(__file__).parents[2] / "scripts" / "train.py"
PLAIN_STEPS = {"optim": "sgd", "warmup_steps": 0, "learning_rate": 0.05, "max_grad_norm": 0, "max_steps": 2}
NO_NOISE = {"dropout": 0, "input_dropout": 0, "image_noise": 0}
TERMS_BY_ROW = {"ce": {}, "medbiasx": {"ddc_weight": 0, "contrastive_weight": 0, "margin_noise": 0, "swap_weight": 0}}


@pytest.fixture
def new(demo, tiny):
    def make(corpus=demo, preset="default", **settings):
        return build_trainer(corpus, *preset_arguments(preset, **{"output_dir": "out"} | tiny | settings))

    return make


@pytest.fixture
def trained(new):
    def train(*args, **settings):
        trainer = new(*args, **settings)
        trainer.train()
        return trainer

    return train


@pytest.mark.parametrize("reader", ["pretrained", "none"])
def test_the_saved_folder_answers_on_its_own_as_the_trained_model_did(demo, tiny, trained, reader):
    copies = {name: str(shutil.copytree(tiny[name], f"copies/{name}")) for name in ("backbone", "text_backbone")}
    copies |= {"text_backbone": "none"} if reader == "none" else {}
    trainer = trained(
        seqa_datasets.augment(demo, count=1),
        **copies,
        num_train_epochs=2,
        eval_strategy="epoch",
        prior="balanced",
        phrasings=2,
    )
    rows = demo.split("test").head(12)
    expected = answer_rows(trainer.model, trainer.processing_class, rows, demo.image_digests)
    save_trained(trainer, Path("model"), {})
    shutil.rmtree("copies")

    ask = pipeline("medical-vqa", model="model")
    replies = ask(image=rows["image"].to_list(), question=rows["question"].to_list())
    assert [reply[0]["answer"] for reply in replies] == expected
    assert ask(image=Image.open(rows["image"][0]), question=rows["question"][0], top_k=2) == replies[0][:2]
    model, processor = AutoModel.from_pretrained("model"), AutoProcessor.from_pretrained("model")
    assert model.rule == "balanced (the swap head), because it was asked for"
    assert model.rule in Path("model/README.md").read_text()
    assert model(**processor(rows["image"][0], "Where?")).scores.sum().item() == pytest.approx(1)
    assert attention_map(model, processor, rows["image"][0], "Where?").size == (96, 96)
    assert {path.suffix for path in Path("model").iterdir()} <= {".json", ".safetensors", ".md"}

    log, evaluation = trainer.state.log_history[:2]
    terms = [log[f"loss_{name}"] for name in ("ce", "margin", "swap", "question", "ecc", "ddc", "consistency")]
    assert sum(terms) == pytest.approx(log["loss"], rel=1e-3) and evaluation["eval_accuracy"] > 0


@pytest.mark.parametrize(
    "settings",
    [{"fusion": name} for name in FUSIONS]
    + [{"form": "released"}, {"preset": "paper", "text_backbone": "none"}, {"bf16": True}]
    + [{"torch_compile_backend": "aot_eager"}],
    ids=str,
)
def test_every_variant_lowers_its_loss(trained, settings):
    losses = [entry["loss"] for entry in trained(num_train_epochs=3, **settings).state.log_history[:3]]
    assert losses[-1] < losses[0]


def test_the_fitted_form_leaves_the_question_head_a_fair_model_of_the_prior(trained):
    def question_loss(form):
        trainer = trained(num_train_epochs=8, form=form, learning_rate=0.002, swap_weight=0)
        rows = torch.arange(400)
        logits = trainer.model.eval()(**trainer.train_dataset.inputs(rows)).question_logits
        return torch.nn.functional.cross_entropy(logits, trainer.train_dataset["labels"][rows])

    assert question_loss("fitted") < 1 < 3 < question_loss("literal")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "ce", "ecc_weight": 1.0}, "ecc_weight would be ignored: the method ce does not use it"),
        ({"method": "gge", "label_smoothing": 0.2}, "label_smoothing would be ignored"),
        ({"consistency_weight": 2}, "it needs phrasings=2"),
        ({"word_vectors": "glove.txt"}, "it needs text_backbone=none"),
        ({"encoder_learning_rate": 0.1}, "the encoders are frozen"),
        ({"prior_correction": 0.5}, "Unknown setting 'prior_correction'"),
        ({"method": "ce", "prior": "reversed"}, "the cosine head, which this model does not train"),
        ({"swap_weight": 0, "prior": "balanced"}, "the swap head, which this model does not train"),
        ({"hidden_size": 1.5}, "hidden_size cannot be 1.5"),
        ({"hidden_size": 0}, "hidden_size must be at least 1"),
        ({"bf16": "perhaps"}, "bf16 cannot be 'perhaps'"),
        ({"lr_scheduler_type": "wavy"}, "wavy"),
    ],
    ids=str,
)
def test_a_setting_that_is_bad_or_would_be_ignored_is_refused(new, settings, message):
    with pytest.raises(SeqaError, match=message):
        new(**settings)


def test_a_presets_own_settings_do_not_stop_another_method():
    assert preset_arguments("paper", method="ce")[0].swap_weight == 0
    with pytest.raises(SeqaError, match="form would be ignored"):
        MedBiasXArguments(method="ce", form="literal")


@pytest.mark.parametrize("method", ["medbiasx", "ce"])
def test_two_processes_and_accumulation_make_the_update_of_one_whole_batch(tiny, trained, two_processes, method):
    options = PLAIN_STEPS | NO_NOISE | TERMS_BY_ROW[method] | tiny
    options |= {"per_device_train_batch_size": 8, "method": method, "prior": "same"}
    two_processes(SCRIPT, "--output_dir=two", *(f"--{name}={value}" for name, value in options.items()))
    assert json.loads(Path("two/seqa.json").read_text())["processes"] == 2

    def weights(**args):
        return trained(**options | args).model.state_dict()

    whole, half = weights(per_device_train_batch_size=16), weights()
    names = [name for name in whole if "_encoder." not in name]
    for other in (load_file("two/model.safetensors"), weights(gradient_accumulation_steps=2)):
        torch.testing.assert_close({n: other[n] for n in names}, {n: whole[n] for n in names}, atol=1e-5, rtol=0)
    assert max((half[name].float() - whole[name].float()).abs().max() for name in names) > 1e-3


class AtStep(TrainerCallback):
    def __init__(self, step, action):
        self.step, self.action = step, action

    def on_step_end(self, args, state, control, model, **kwargs):
        if state.global_step == self.step:
            self.action(model)


def interrupt(model):
    raise KeyboardInterrupt


@pytest.mark.parametrize(("preset", "stop"), [("default", 3), ("default", 19), ("default", 27), ("best", 12)])
def test_an_interrupted_run_resumes_to_the_same_weights(demo, new, trained, preset, stop):
    corpus, settings = (
        seqa_datasets.augment(demo, count=2),
        {"preset": preset, "num_train_epochs": 2, "save_strategy": "steps", "save_steps": 5, "phrasings": 2},
    )
    expected = trained(corpus, **settings, output_dir="whole").model.state_dict()
    first = new(corpus, **settings)
    first.add_callback(AtStep(stop, interrupt))
    with pytest.raises(KeyboardInterrupt):
        first.train()
    Path("out/checkpoint-30").mkdir()  # As a kill during a save leaves it.
    Path("out/checkpoint-30/model.safetensors").write_text("half")
    second = new(corpus, **settings)
    second.train(resume_from_checkpoint=True)
    torch.testing.assert_close(second.model.state_dict(), expected, atol=0, rtol=0)


@pytest.mark.parametrize(("change", "named"), [({"seed": 1}, "seed"), ({"method": "ce"}, "method")])
def test_a_checkpoint_of_another_run_is_never_resumed(new, trained, change, named):
    trained(max_steps=2, save_strategy="epoch", optim="adafactor")
    with pytest.raises(SeqaError, match=f"checkpoint-2 is from another run: it differs in .*{named}"):
        new(max_steps=4, **change).train(resume_from_checkpoint=True)
    assert new(max_steps=4, optim="adafactor").train(resume_from_checkpoint=True).global_step == 4


def test_a_non_finite_loss_stops_and_leaves_the_last_checkpoint_whole(new):
    trainer = new(save_strategy="steps", save_steps=5, save_total_limit=1)
    trainer.add_callback(AtStep(7, lambda model: model.heads.directions.data.fill_(torch.nan)))
    with pytest.raises(SeqaError, match="stopped being finite by step 10"):
        trainer.train()
    assert all(value.isfinite().all() for value in load_file("out/checkpoint-5/model.safetensors").values())


def test_encoders_can_be_fine_tuned_at_their_own_rate(trained):
    before = ResNetModel(ResNetConfig(embedding_size=4, hidden_sizes=[4, 8], depths=[1, 1]))
    before.save_pretrained("resnet")
    ViTImageProcessorPil().save_pretrained("resnet")
    model = trained(
        backbone="resnet", freeze_backbone=False, freeze_text_backbone=False, image_size=64, max_steps=3
    ).model
    assert 0 < (next(model.image_encoder.parameters()) - next(before.parameters())).abs().max() < 1e-4


def test_each_block_further_from_the_output_learns_more_slowly(new):
    sizes = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2, "patch_size": 32}
    Dinov2Model(Dinov2Config(**sizes)).save_pretrained("deep")
    ViTImageProcessorPil().save_pretrained("deep")
    trainer = new(preset="best", backbone="deep", encoder_learning_rate=1, encoder_rate_decay=0.5)
    rates = {weight: group["lr"] for group in trainer.create_optimizer().param_groups for weight in group["params"]}
    backbone = trainer.model.image_encoder.backbone
    parts = [backbone.embeddings, *backbone.encoder.layer, backbone.layernorm, trainer.model.heads]
    assert [{rates[weight] for weight in part.parameters()} for part in parts] == [
        {0.125},
        {0.25},
        {0.5},
        {1},
        {1},
        {0.002},
    ]


def test_the_best_preset_decodes_each_image_once_and_batches_by_image(demo, new, monkeypatch):
    opened = []
    monkeypatch.setattr(processing, "open_image", lambda path: opened.append(path) or open_image(path))
    trainer = new(preset="best", num_train_epochs=2, prior="same")
    before = len(opened)
    trainer.train()
    assert len(opened) == before and set(opened) == set(demo.split("train")["image"])
    assert len(next(iter(trainer.get_train_dataloader()))["pixel_values"]) == 16


def test_a_siglip_backbone_trains_and_loads_again(demo, trained):
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = SiglipConfig(text_config=sizes | {"vocab_size": 8}, vision_config=sizes | {"patch_size": 32})
    SiglipModel(config).save_pretrained("siglip")
    ViTImageProcessorPil().save_pretrained("siglip")
    trainer, rows = trained(preset="best", backbone="siglip", max_steps=2, bf16=False), demo.split("test").head(8)
    save_trained(trainer, Path("model"), {})
    expected = answer_rows(trainer.model, trainer.processing_class, rows, demo.image_digests)
    assert answer_rows(*saved_model("model"), rows, demo.image_digests) == expected


def test_random_views_differ_but_never_flip_an_image():
    torch.manual_seed(0)
    bright_on_the_left = torch.zeros(200, 3, 32, 32)
    bright_on_the_left[..., 4:12] = 0.8
    views = random_views(bright_on_the_left, [0] * 3, [1] * 3, strength=1)
    assert (views[..., :16].sum((1, 2, 3)) > views[..., 16:].sum((1, 2, 3))).all()
    assert len(views.sum((1, 2, 3)).unique()) == 200
    torch.testing.assert_close(random_views(bright_on_the_left, [0.1] * 3, [0.5] * 3, strength=0), bright_on_the_left)


@pytest.mark.parametrize(("side", "grid_size"), [(16, 6), (16, 8), (7, 6), (2, 6)])
def test_regions_are_those_of_adaptive_pooling(side, grid_size):
    maps = torch.randn(2, 5, side, side + 1)
    expected = torch.nn.functional.adaptive_avg_pool2d(maps, grid_size).flatten(2).mT
    torch.testing.assert_close(pooled_regions(maps, grid_size), expected)


def test_training_on_validation_too_takes_only_its_original_questions(demo, new):
    corpus = seqa_datasets.augment(demo, count=1)
    trainer = new(corpus, train_on_validation=True)
    added = trainer.train_dataset.rows.slice(corpus.split("train").height)
    assert added["id"].to_list() == demo.split("validation")["id"].to_list() and trainer.eval_dataset is None
    assert trainer.method_facts()["trained on"] == "train and validation"
    with pytest.raises(SeqaError, match="no rows are left to evaluate on"):
        new(train_on_validation=True, eval_strategy="epoch")


def test_word_vectors_start_from_a_file(new):
    Path("glove.txt").write_text("lesion 1 2 3\nother 4 5 6\n")
    trainer = new(text_backbone="none", word_vectors="glove.txt", word_size=3)
    assert trainer.model.reader.words.weight[trainer.processing_class.tokenizer.vocab["lesion"]].tolist() == [1, 2, 3]


class OwnNetwork(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.body, self.heads = torch.nn.Linear(2, 16), AnswerHeads(16, 2)

    def forward(self, x):
        return self.heads(self.body(x), self.body(torch.ones_like(x)))


@pytest.mark.parametrize("container", [list, datasets.Dataset.from_list])
def test_any_network_with_the_heads_learns(container):
    torch.manual_seed(0)
    rows = container([{"x": [1.0 - i % 2, float(i % 2)], "labels": i % 2} for i in range(64)])
    model = OwnNetwork()
    MedBiasXTrainer(model, MedBiasXArguments("out", learning_rate=0.02), train_dataset=rows).train()
    assert model.eval()(torch.eye(2)).scores.argmax(-1).tolist() == [0, 1]


def test_an_epoch_draws_two_phrasings_of_each_group_side_by_side_and_keeps_images_together():
    groups = torch.arange(8).repeat(3)
    sampler, seen = GroupSampler(groups, groups // 4, seed=0, phrasings=2, by_image=True), set()
    for epoch in range(20):
        sampler.set_epoch(epoch)
        rows = torch.tensor(list(sampler))
        assert sorted(groups[rows[::2]].tolist()) == list(range(8)) and len(rows.unique()) == 16
        assert torch.equal(groups[rows[::2]], groups[rows[1::2]]) and len((groups[rows[:8]] // 4).unique()) == 1
        seen.update(rows.tolist())
    assert seen == set(range(24))


def test_features_are_cached_by_content_and_weights(slake_files, tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("SEQA_CACHE", str(tmp_path / "cache"))
    rows = seqa_datasets.read("slake", slake_files).rows
    model, processor = new_model(rows, ModelArguments(**tiny))
    calls = []
    model.image_encoder.register_forward_hook(lambda *_: calls.append(1))

    def encode(path):
        return image_features(model.image_encoder, processor, {path: file_digest(Path(path))})

    first = encode(rows["image"][0])
    assert torch.equal(encode(shutil.copy(rows["image"][0], "copy.jpg")), first) and len(calls) == 1
    (cached,) = (tmp_path / "cache").rglob("*.safetensors")
    cached.write_bytes(cached.read_bytes()[:-8] + bytes(8))
    assert torch.equal(encode("copy.jpg"), first) and len(calls) == 2
    model.image_encoder.backbone.layernorm.bias[0] += 1
    assert not torch.equal(encode("copy.jpg"), first)


def test_questions_too_many_to_hold_are_encoded_in_each_batch(demo, new, monkeypatch):
    def scores():
        trainer = new()
        return trainer.model(**trainer.train_dataset.inputs(torch.arange(8))).scores, trainer.train_dataset.states

    held, states = scores()
    monkeypatch.setattr("medbiasx_trainer.classifier.batches.MAX_STATE_BYTES", 0)
    fresh, none = scores()
    assert states is not None and none is None
    torch.testing.assert_close(fresh, held, atol=1e-3, rtol=0)


def test_an_answer_that_train_lacks_is_chosen_by_its_text(demo, trained):
    trainer = trained(max_steps=1, answers_from_question=True)
    model, processor = trainer.model, trainer.processing_class
    answers = list(model.config.id2label.values())
    candidates, sure_of = (
        Candidates(model, processor, answers),
        dict(zip(answers, torch.eye(len(answers)), strict=True)),
    )
    for side in ("left", "right"):
        assert candidates.best(sure_of[side], ["left left", "right right"]) == f"{side} {side}"
    assert candidates.best(sure_of["left"], ["right", "Left"]) == "Left"
    assert candidates.from_question(sure_of["yes"], "Is the lesion solid or cystic?") in ("solid", "cystic")
    assert candidates.from_question(sure_of["left"], "Is the lesion on the left or the right?") is None
    assert candidates.from_question(sure_of["yes"], "Is there any mass or cyst?") is None
    rows = demo.split("test").head(2).with_columns(options=pl.Series([["ulna", "radius"], None]))
    chosen, plain = answer_rows(model, processor, rows, demo.image_digests)
    assert chosen in ("ulna", "radius") and plain in answers
