"""Publishing to the Hugging Face Hub: private unless asked, and only the files that are named."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from http import HTTPStatus
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from seqa_core.errors import SeqaError, first_line
from seqa_core.notes import log, progress

if TYPE_CHECKING:
    from huggingface_hub import CommitOperationDelete, HfApi

_SHARD = re.compile(r"shards/(train|validation|test)-\d+\.parquet")
_SPLIT_TABLE = re.compile(r"(train|validation|test)\.parquet")
"""A dataset of format 1 or 2 has one of these for each split, and its images in `_IMAGE_FOLDER`."""
_IMAGE_FOLDER = "images/"


def check_destination(repo_id: str, kind: str, public: bool = False, token: str | None = None) -> str:
    """Refuse a push that could not succeed, before any work is spent on it. Nothing is made on the Hub.

    Args:
        repo_id: `NAMESPACE/NAME`, or a name in your own namespace.
        kind: `dataset`, `model` or `space`.
        public: Whether the repository is to be public. One that exists must already be as this says.
        token: By default, the one that you are logged in with.

    Returns:
        The id with its namespace.

    Example:
        `check_destination("slake-ld", "dataset")` gives `"me/slake-ld"`.
    """
    from huggingface_hub.errors import RepositoryNotFoundError

    api = _logged_in(token)
    with _plain_errors(repo_id):
        account = api.whoami(cache=True)  # The Hub limits this request more strictly than any other.
        namespaces = [account["name"], *(organisation["name"] for organisation in account.get("orgs", ()))]
        if "/" not in repo_id:
            repo_id = f"{account['name']}/{repo_id}"
        namespace = repo_id.partition("/")[0]
        if namespace.lower() not in map(str.lower, namespaces):
            raise SeqaError(f"Your token cannot write to {namespace!r}. It can write to: {', '.join(namespaces)}.")
        try:
            is_private = api.repo_info(repo_id, repo_type=kind).private
        except RepositoryNotFoundError:
            return repo_id
    if not is_private and not public:
        raise SeqaError(f"{repo_id} exists and is public. To publish there, say --public.")
    if is_private and public:
        raise SeqaError(f"{repo_id} exists and is private. Its history would become public: change that on the Hub.")
    return repo_id


def publish(
    files: Mapping[str, Path | bytes], repo_id: str, kind: str, public: bool = False, token: str | None = None
) -> str:
    """Upload files in one commit, so that nobody sees half a push. A file that the Hub has is not sent again.

    Args:
        files: The content, by its name in the repository. The Hub wants under 100 files in a commit.
        repo_id: The repository, which is made if need be.
        kind: `dataset`, `model` or `space`.
        public: Whether anyone may see it.
        token: By default, the one that you are logged in with.

    Returns:
        The repository's address.

    Example:
        `publish({"README.md": b"# Notes"}, "me/notes", "model")`
    """
    from huggingface_hub import CommitOperationAdd
    from huggingface_hub.utils import disable_progress_bars

    repo_id = check_destination(repo_id, kind, public, token)
    api = _logged_in(token)
    with _plain_errors(repo_id), disable_progress_bars():
        space_sdk = "static" if kind == "space" else None
        url = api.create_repo(repo_id, repo_type=kind, private=not public, exist_ok=True, space_sdk=space_sdk)
        additions = [CommitOperationAdd(name, content) for name, content in files.items()]
        size = tqdm.format_sizeof(sum(addition.upload_info.size for addition in additions), suffix="B")
        log.info(f"Pushing {len(additions)} files, {size} in all, to {repo_id}.")
        for addition in progress(additions, "Uploading"):
            api.preupload_lfs_files(repo_id, [addition], repo_type=kind, free_memory=False)
        deletions = _stale_dataset_files(api, repo_id, files) if kind == "dataset" else []
        api.create_commit(repo_id, [*deletions, *additions], repo_type=kind, commit_message="Publish with seqa")
    return str(url)


def _stale_dataset_files(api: "HfApi", repo_id: str, new_names: Collection[str]) -> list["CommitOperationDelete"]:
    """The rows and images of an earlier push, which would otherwise be read as part of this one."""
    from huggingface_hub import CommitOperationDelete

    names = [file.rfilename for file in api.dataset_info(repo_id).siblings or ()]
    old_shards = [name for name in names if _SHARD.fullmatch(name) and name not in new_names]
    old_tables = [name for name in names if _SPLIT_TABLE.fullmatch(name)]
    deletions = [CommitOperationDelete(name) for name in old_shards + old_tables]
    if old_tables and any(name.startswith(_IMAGE_FOLDER) for name in names):
        deletions.append(CommitOperationDelete(_IMAGE_FOLDER, is_folder=True))
    return deletions


def _logged_in(token: str | None) -> "HfApi":
    from huggingface_hub import get_token

    token = token or get_token()
    if not token:
        raise SeqaError("You are not logged in to the Hugging Face Hub. Run `hf auth login`, or set HF_TOKEN.")
    return _client(token)


@cache
def _client(token: str) -> "HfApi":
    """One client for each token, since a client remembers whose token it has."""
    from huggingface_hub import HfApi

    return HfApi(token=token)


@contextmanager
def _plain_errors(repo_id: str) -> Iterator[None]:
    """Turn the client's errors into messages that name the fix."""
    from huggingface_hub.errors import HfHubHTTPError, HFValidationError
    from huggingface_hub.utils import httpx

    try:
        yield
    except HfHubHTTPError as error:
        status = error.response.status_code
        cause = error.server_message or ""
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            cause = "Check that your token is valid and may write there."
        raise SeqaError(f"The Hub refused {repo_id} (HTTP {status}). {cause}") from None
    except httpx.TransportError as error:
        cause = type(error).__name__
        raise SeqaError(f"Cannot reach the Hub ({cause}). Check the connection, and push again.") from None
    except RuntimeError as error:  # This is how the client reports that a large file did not arrive.
        raise SeqaError(f"{first_line(error)} Push again: the files that arrived are not sent twice.") from None
    except HFValidationError as error:
        raise SeqaError(str(error)) from None
