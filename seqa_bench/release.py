"""What `seqa publish` does: build the LD datasets, and push them and every metric to one namespace."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

import seqa_datasets
from seqa_bench.publishing import push, push_metric
from seqa_core.errors import SeqaError, unknown
from seqa_core.hub import check_destination
from seqa_core.notes import log
from seqa_core.writes import check_writable, read_manifest
from seqa_datasets.catalog import BUILT, LD_SOURCES, is_build_of
from seqa_metrics.registration import MODULE_NAMES

_PATH_VQA = "path-vqa-ld"
_PATH_VQA_COPYRIGHT = (
    "PathVQA's images are not under its MIT licence: their copyright stays with their publishers. "
    f"Publish them only if you may. `--skip {_PATH_VQA}` leaves them out."
)


@dataclass(frozen=True)
class PlannedDataset:
    """One dataset of a release. It is built from `source`, or from a download, unless it `is_built` already."""

    name: str
    source: Path | None
    is_built: bool

    @property
    def folder(self) -> Path:
        """Where the build is kept."""
        return BUILT / self.name


@dataclass(frozen=True)
class Release:
    """What is to be published, and where. `plan_release` makes one."""

    namespace: str
    datasets: tuple[PlannedDataset, ...]
    metrics: tuple[str, ...]
    public: bool

    def describe(self) -> str:
        """The plan in words, with a line for each repository."""
        visibility = "PUBLIC" if self.public else "private"
        lines = [f"To be published as {visibility} repositories:"]
        for dataset in self.datasets:
            if dataset.is_built:
                origin = f"as already built in {dataset.folder}"
            else:
                origin = f"to be built in {dataset.folder} from {dataset.source or 'a download'}"
            lines.append(f"  dataset {self.namespace}/{dataset.name}, with its images, {origin}")
        lines += [f"  metric  {self.namespace}/{name}, as a Space" for name in self.metrics]
        if any(dataset.name == _PATH_VQA for dataset in self.datasets):
            lines.append(_PATH_VQA_COPYRIGHT)
        return "\n".join(lines)


def plan_release(
    namespace: str, sources: Mapping[str, str | Path] | None = None, skip: Collection[str] = (), public: bool = False
) -> Release:
    """Decide what to build and publish. This writes nothing, and does not ask the Hub.

    Args:
        namespace: Your name on the Hub, or your organisation's.
        sources: Folders with source files, by dataset, as in `{"slake": "data/slake"}`. A dataset without one is
            taken from `./seqa/NAME` if it was built there, and is otherwise downloaded.
        skip: Datasets and metrics to leave out.
        public: Whether anyone may see them.

    Returns:
        The plan, for `publish_release`.

    >>> plan_release("me", skip=["path-vqa-ld", "anqa"]).metrics[:2]
    ('anqi', 'anqs')
    """
    if not re.fullmatch(r"\w[\w.-]*", namespace):
        raise SeqaError(f"{namespace!r} is not a namespace. Give your name on the Hub, or your organisation's.")
    folders = {_full_name(name, LD_SOURCES): Path(folder).expanduser() for name, folder in (sources or {}).items()}
    skipped = {_full_name(name, [*LD_SOURCES, *MODULE_NAMES]) for name in skip}
    for name, folder in folders.items():
        if name in skipped:
            raise SeqaError(f"--from would have no effect: {name} is skipped. Leave it out.")
        if not folder.exists():
            raise SeqaError(f"{folder} does not exist. --from takes the folder that holds the files of {name}.")
    datasets = tuple(_plan_dataset(name, folders.get(name)) for name in LD_SOURCES if name not in skipped)
    metrics = tuple(name for name in MODULE_NAMES if name not in skipped)
    return Release(namespace, datasets, metrics, public)


def publish_release(release: Release) -> list[str]:
    """Check every repository, then build every dataset, and only then upload.

    After a failure, call it again: finished builds are reused, and no file that the Hub has is sent twice.

    Args:
        release: The plan.

    Returns:
        The repositories' addresses.

    Example:
        `publish_release(plan_release("me", {"slake": "data/slake"}))`
    """
    log.warning(release.describe())
    for dataset in release.datasets:
        check_destination(f"{release.namespace}/{dataset.name}", "dataset", release.public)
    for name in release.metrics:
        check_destination(f"{release.namespace}/{name}", "space", release.public)
    for dataset in release.datasets:
        if not dataset.is_built:
            _build(dataset)
    addresses = []
    for dataset in release.datasets:
        addresses.append(push(dataset.folder, f"{release.namespace}/{dataset.name}", release.public))
    for name in release.metrics:
        addresses.append(push_metric(name, f"{release.namespace}/{name}", release.public))
    return addresses


def _full_name(name: str, known: Collection[str]) -> str:
    """An LD dataset may also go by the name of its source."""
    for candidate in (name.lower(), f"{name.lower()}-ld"):
        if candidate in known:
            return candidate
    raise unknown("name", name, known)


def _plan_dataset(name: str, source: Path | None) -> PlannedDataset:
    folder = BUILT / name
    check_writable(folder, "dataset")
    manifest = read_manifest(folder, "dataset")
    if manifest and not is_build_of(manifest, name):
        raise SeqaError(f"{folder} holds other data than {name}, and would be replaced. Move it, or --skip {name}.")
    return PlannedDataset(name, source, is_built=bool(manifest) and source is None)


def _build(dataset: PlannedDataset) -> None:
    log.info(f"Building {dataset.name}.")
    try:
        seqa_datasets.build(dataset.name, dataset.source, dataset.folder)
    except SeqaError as error:
        raise SeqaError(
            f"{dataset.name} cannot be built, so nothing was published. {error} "
            f"This command takes --from {LD_SOURCES[dataset.name]}=DIR, or --skip {dataset.name}."
        ) from None
