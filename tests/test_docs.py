"""Runs the snippets of the README and the docs: on `demo` for real data, and with tiny models for real ones."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SNIPPET = re.compile(r"```(sh|python)\n(.*?)```", re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if SNIPPET.search(page.read_text(encoding="utf-8"))], ids=lambda page: page.name
)
def test_a_pages_snippets_run(page, python, seqa, tiny, tiny_flags, models, hub, demo):
    Path("scan.png").write_bytes(Path(demo.rows["image"][0]).read_bytes())
    text = re.sub(r" --from \S+", "", page.read_text(encoding="utf-8"))
    text = re.sub(r"(?<![\w/-])(slake|vqa-rad)(-ld)?(?![\w/-])", "demo", text)
    text = text.replace("seqa/slake-ld", "seqa/demo")
    text = text.replace("Salesforce/blip-vqa-base", models["blip"]).replace(
        "HuggingFaceTB/SmolVLM-256M-Instruct", models["chat"]
    )
    for language, code in SNIPPET.findall(text):
        if language == "python":
            python("-c", code)
            continue
        for program, *arguments in (shlex.split(line, comments=True) for line in code.splitlines()):
            if program == "accelerate":
                flags = [f"--{name}={value}" for name, value in tiny.items()]
                python(*arguments[1:], *flags, "--max_steps=2")
            elif program in ("seqa", "scripts/seqa.sh"):
                if arguments[0] in ("run", "train"):
                    arguments += ["--set=max_steps=2", *tiny_flags * ("--model" not in arguments)]
                seqa(*arguments, **hub.environment if arguments[0] == "push" else {})
            else:  # Set-up, which CI does itself.
                assert program in ("source", "pip", "hf", "scripts/test.sh")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
