"""Moving files so that a power cut keeps the order."""

import os
from pathlib import Path


def move(source: Path, target: Path) -> None:
    source.replace(target)
    for folder in {source.parent, target.parent}:
        sync_folder(folder)


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
