"""Moving files so that a power cut keeps the order."""

from pathlib import Path

from gateway_core import sync_folder


def move(source: Path, target: Path) -> None:
    source.replace(target)
    for folder in {source.parent, target.parent}:
        sync_folder(folder)
