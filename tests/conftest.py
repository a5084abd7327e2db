import os
import subprocess
import sys
import tempfile
import threading
from http.server import ThreadingHTTPServer
from pathlib import Path

import pytest
from hypothesis import settings

# Set before any Hugging Face library is imported. The Hub's model cache stays shared.
_scratch = tempfile.TemporaryDirectory(prefix="seqa-tests-")
for variable in ("SEQA_CACHE", "HF_DATASETS_CACHE", "HF_METRICS_CACHE"):
    os.environ[variable] = str(Path(_scratch.name, variable))
os.environ.update(ACCELERATE_USE_CPU="true", HF_UPDATE_DOWNLOAD_COUNTS="0", HF_HUB_DISABLE_TELEMETRY="1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("SEQA_TEST_DATA", ROOT.parent / "shared" / "data")).resolve()


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def real_data():
    if not (DATA / "slake").is_dir():
        pytest.skip(f"The real datasets are not in {DATA}. Set SEQA_TEST_DATA to their folder.")
    return DATA


@pytest.fixture(scope="session")
def python():
    """Runs Python in a process of its own."""

    def run(*arguments, check=True, **environment):
        command = [sys.executable, *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment, timeout=600)
        assert not check or result.returncode == 0, result.stderr[-4000:]
        return result

    return run


@pytest.fixture(scope="session")
def seqa(python):
    return lambda *arguments, **options: python("-m", "seqa_bench.cli", *arguments, **options)


@pytest.fixture
def serve():
    """Serves a request handler on the loopback address, and returns its URL."""
    servers = []

    def start(handler):
        quiet = type("Quiet", (handler,), {"log_message": lambda *_: None})
        servers.append(ThreadingHTTPServer(("127.0.0.1", 0), quiet))
        threading.Thread(target=servers[-1].serve_forever, args=(0.02,), daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture(scope="session")
def demo():
    import seqa_datasets

    return seqa_datasets.read("demo")


@pytest.fixture(scope="session")
def tiny_backbone(tmp_path_factory):
    import torch
    from transformers import Dinov2Config, Dinov2Model, ViTImageProcessorPil

    folder = tmp_path_factory.mktemp("backbone")
    torch.manual_seed(0)
    config = Dinov2Config(hidden_size=16, num_hidden_layers=1, num_attention_heads=2, patch_size=32, image_size=224)
    Dinov2Model(config).save_pretrained(folder)
    ViTImageProcessorPil().save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def tiny_tokenizer():
    from transformers import BertTokenizer

    letters = "abcdefghijklmnopqrstuvwxyz"
    words = ["is", "there", "the", "lesion", "what", "where", "organ", "image", "yes", "no", "left", "right"]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words, *letters, *(f"##{letter}" for letter in letters)]
    return BertTokenizer({piece: index for index, piece in enumerate(pieces)})


@pytest.fixture(scope="session")
def tiny(tiny_backbone, tiny_tokenizer, tmp_path_factory):
    """Settings for a model that trains in a moment."""
    import torch
    from transformers import BertConfig, BertModel

    torch.manual_seed(0)
    folder = tmp_path_factory.mktemp("text")
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    BertModel(BertConfig(vocab_size=len(tiny_tokenizer), **sizes)).save_pretrained(folder)
    tiny_tokenizer.save_pretrained(folder)
    return {"backbone": tiny_backbone, "text_backbone": str(folder), "hidden_size": 32}


@pytest.fixture(scope="session")
def tiny_flags(tiny):
    return [f"--set={name}={value}" for name, value in tiny.items()]


@pytest.fixture(scope="session")
def two_processes(python):
    """Runs `accelerate launch` with two real processes."""
    import socket

    def launch(*arguments):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        flags = ["--multi_gpu", "--num_processes=2", "--main_process_ip=127.0.0.1", f"--main_process_port={port}"]
        return python("-m", "accelerate.commands.launch", *flags, *arguments, GLOO_SOCKET_IFNAME="lo")

    return launch


@pytest.fixture
def slake_files(tmp_path):
    """A small made-up dataset in SLAKE's layout."""
    import json

    from PIL import Image

    folder = tmp_path / "source"
    asked = [("Is the liver normal?", "Yes", "CLOSED", "en"), ("Where is the mass?", "None", "OPEN", "en")]
    asked.append(("这是什么?", "CT", "OPEN", "zh"))
    for number, split in enumerate(("train", "validate", "test")):
        name = f"xmlab{number}/source.jpg"
        (folder / "imgs" / name).parent.mkdir(parents=True)
        Image.effect_noise((64, 64), 20 + number).save(folder / "imgs" / name)
        rows = [
            {"qid": 10 * number + i, "img_name": name, "question": q, "answer": a, "answer_type": t, "q_lang": language}
            for i, (q, a, t, language) in enumerate(asked)
        ]
        (folder / f"{split}.json").write_text(json.dumps(rows))
    return folder


@pytest.fixture
def fake_llm(serve, monkeypatch, tmp_path):
    """Starts a fake LLM server, with its key in the environment and an empty reply store."""
    from tests.fake_llm import KEY, FakeLlm

    for name, value in {"GEMINI_API_KEY": KEY, "OPENAI_API_KEY": KEY, "SEQA_CACHE": str(tmp_path / "cache")}.items():
        monkeypatch.setenv(name, value)
    return lambda answer: FakeLlm(serve, answer)


@pytest.fixture
def hub(serve, tmp_path):
    """A fake Hub. Its `environment` points a process at it, logged in and with empty caches."""
    from tests.fake_hub import TOKEN, FakeHub

    hub = FakeHub(serve)
    caches = {name: str(tmp_path / name) for name in ("HF_HOME", "HF_HUB_CACHE", "HF_DATASETS_CACHE")}
    hub.environment = {"HF_ENDPOINT": hub.url, "HF_TOKEN": TOKEN, "HF_HUB_DISABLE_XET": "1", **caches}
    return hub


@pytest.fixture(scope="session")
def models(tiny_tokenizer, tmp_path_factory):
    from tests.tiny_models import save_models

    return save_models(tiny_tokenizer, tmp_path_factory.mktemp("models"))
