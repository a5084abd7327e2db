"""Publishing to the Hugging Face Hub: private unless asked, and only the files that are named."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from seqa_core.errors import SeqaError

_DATASET_FILE = re.compile(r"images/.*|(train|validation|test)\.parquet")


def publish(
    files: Mapping[str, Path | bytes], repo_id: str, kind: str, public: bool = False, token: str | None = None
) -> str:
    """Upload files, by their names in the repository, in one commit. `kind` is `dataset`, `model` or `space`."""
    import httpx2
    from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, get_token
    from huggingface_hub.errors import HfHubHTTPError, HFValidationError

    if not (token := token or get_token()):
        raise SeqaError("You are not logged in to the Hugging Face Hub. Run `hf auth login`, or set HF_TOKEN.")
    api = HfApi(token=token)
    try:
        account = api.whoami()
        namespaces = [account["name"], *(organisation["name"] for organisation in account.get("orgs", ()))]
        repo_id = repo_id if "/" in repo_id else f"{namespaces[0]}/{repo_id}"
        if (namespace := repo_id.partition("/")[0]).lower() not in map(str.lower, namespaces):
            raise SeqaError(f"Your token cannot write to {namespace!r}. It can write to: {', '.join(namespaces)}.")
        url = api.create_repo(
            repo_id, repo_type=kind, private=not public, exist_ok=True, space_sdk="static" if kind == "space" else None
        )
        repo: Any = api.repo_info(repo_id, repo_type=kind)
        if not repo.private and not public:
            raise SeqaError(f"{repo_id} exists and is public. To publish there, say --public.")
        if repo.private and public:
            raise SeqaError(
                f"{repo_id} exists and is private. Its history would become public: change that on the Hub."
            )
        # What an earlier push left would be read as part of this one.
        ours = (file.rfilename for file in repo.siblings or () if _DATASET_FILE.fullmatch(file.rfilename))
        stale = [CommitOperationDelete(name) for name in ours if kind == "dataset" and name not in files]
        added = [CommitOperationAdd(name, content) for name, content in files.items()]
        api.create_commit(repo_id, [*stale, *added], repo_type=kind, commit_message="Publish with seqa")
    except HfHubHTTPError as error:
        status = error.response.status_code
        cause = "Check that your token is valid and may write there." if status in (401, 403) else error.server_message
        raise SeqaError(f"The Hub refused {repo_id} (HTTP {status}). {cause or ''}") from None
    except httpx2.TransportError as error:
        raise SeqaError(
            f"Cannot reach the Hub ({type(error).__name__}). Check the connection, and push again."
        ) from None
    except HFValidationError as error:
        raise SeqaError(str(error)) from None
    return str(url)
