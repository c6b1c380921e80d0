"""Which of a prompt's images are sent. A history is sent again and again, so one that is refused must not stay in."""

from collections.abc import Iterable, Sequence

from gateway_core.wire import Image
from halfpi_mind.models import limits
from halfpi_mind.models.interface import Entry, Reply, is_reply
from halfpi_mind.models.memo import Memo

_REFUSED = "[An image is left out here: the model's server would not take it.]"
_CROWDED = "[An older image is left out here, to keep the request small.]"


class Verdicts:
    """What one server has made of the images sent to it since Mind started."""

    def __init__(self) -> None:
        self._taken: dict[int, bool] = {}

    def of(self, mark: int) -> bool | None:
        return self._taken.get(mark)

    def learn(self, marks: Iterable[int], *, taken: bool) -> None:
        self._taken.update(dict.fromkeys(marks, taken))
        for oldest in list(self._taken)[: -limits.IMAGE_VERDICTS_MAX]:
            del self._taken[oldest]


class Selection:
    """The images of one request, which become fewer each time that it is refused."""

    def __init__(self, entries: Sequence[Entry], verdicts: Verdicts, memo: Memo) -> None:
        self._entries, self._verdicts = entries, verdicts
        self._all = memo.converted("images", entries, is_reply, lambda some, _: list(_marks(some)))
        self._refused = {mark for mark in self._all if verdicts.of(mark) is False}

    def entries(self) -> list[Entry]:
        """With a sentence in place of each image that was refused, or that newer ones leave no room for."""
        if not self._all:
            return list(self._entries)
        count, size = 0, 0
        entries: list[Entry] = []
        for entry in reversed(self._entries):
            if isinstance(entry, Reply) or not entry.images:
                entries.append(entry)
                continue
            kept, sentences = [], []
            for image in entry.images:
                if _mark(image) in self._refused:
                    sentences.append(_REFUSED)
                    continue
                count, size = count + 1, size + len(image.data)
                if count > limits.REQUEST_IMAGES_MAX or size > limits.REQUEST_IMAGES_MAX_BYTES:
                    sentences.append(_CROWDED)
                else:
                    kept.append(image)
            entries.append(entry.model_copy(update={"text": "\n".join([entry.text, *sentences]), "images": (*kept,)}))
        return entries[::-1]

    def narrow(self) -> bool:
        """Leave out the likeliest cause of a refusal; False if no image is left.

        Servers seldom say which image they mean. Those never yet taken go first, and of them the newest go last.
        """
        entries = self.entries()
        sent = _marks(entries)
        untried = {mark for mark in sent if not self._verdicts.of(mark)}
        last_reply = max((index for index, entry in enumerate(entries) if isinstance(entry, Reply)), default=0)
        self._refused |= untried - _marks(entries[last_reply:]) or untried or sent
        return bool(sent)

    def succeeded(self) -> None:
        """Only now is it known that what was left out was the cause."""
        if self._all:
            self._verdicts.learn(self._refused, taken=False)
            self._verdicts.learn(_marks(self.entries()), taken=True)


def _mark(image: Image) -> int:
    return hash(image.data)


def _marks(entries: Sequence[Entry]) -> set[int]:
    return {_mark(image) for entry in entries if not isinstance(entry, Reply) for image in entry.images}
