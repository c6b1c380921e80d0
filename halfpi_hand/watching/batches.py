"""From changed paths to a message of bounded size."""

import secrets
from collections import defaultdict
from collections.abc import Callable, Iterable

from gateway_core.wire import FilesChanged, NoticedFile, NoticedFiles
from halfpi_core.tools import shown, unshown
from halfpi_hand.watching import limits
from halfpi_hand.watching.authors import Authors
from halfpi_hand.watching.look import Look, Marks

Groups = dict[tuple[str, ...], list[str]]


def by_authors(authors: Authors | None, paths: Iterable[str], known: Marks, look: Look) -> Groups:
    """As many groups as one batch takes. A pack's own writes, however many, thus never crowd out a person's."""
    groups: Groups = defaultdict(list)
    for path in sorted(paths):
        groups[authors.of(look.root / path, known.get(path), look.files.get(path)) if authors else ()].append(path)
    return dict(sorted(groups.items())[: limits.GROUPS])


def batch_of(watch: str, groups: Groups, known: Marks, now: Marks, mask: Callable[[str], str]) -> FilesChanged:
    def noticed(path: str) -> NoticedFile:
        name = mask(shown(path))[: limits.PATH_CHARS]
        return NoticedFile(path=name, change="deleted" if path not in now else "modified" if path in known else "added")

    listed = (
        NoticedFiles(
            turns=turns[: limits.LISTED_TURNS],
            files=tuple(map(noticed, paths[: limits.LISTED_FILES])),
            more=max(0, len(paths) - limits.LISTED_FILES),
        )
        for turns, paths in groups.items()
    )
    return FilesChanged(watch=watch, batch=secrets.token_hex(12), groups=tuple(listed))


def still_allowed(batch: FilesChanged, look: Look) -> FilesChanged:
    """Without the paths that the owner has denied since it was made."""
    groups = (
        group.model_copy(update={"files": tuple(file for file in group.files if look.allows(unshown(file.path)))})
        for group in batch.groups
    )
    return batch.model_copy(update={"groups": tuple(group for group in groups if group.files or group.more)})
