"""The tools that make files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from halfpi_core.packkit import Call, Failure, Result

from . import limits
from .captions import as_srt
from .clock import seconds, shown
from .files import Job, Made, deliver, find_video
from .lines import retimed, snapped
from .rendering import cut, joined, shape_of, still
from .subtitles import words_of
from .videos import Video


def highlight(call: Call) -> Result:
    video = find_video(call, call.args["video"])
    origin, lines = words_of(call, video)
    span = snapped(lines, *_span(call, video))
    _check_room(call, video, span)
    shape = shape_of(video, call.args.get("focus", "centre") if call.option("vertical") else None)
    title = " ".join(call.args["title"].split())[: limits.TITLE_CHARS]
    with _draft(call, ".mp4") as draft:
        clip = cut(video, span, shape, lines if call.option("captions") else (), draft)
        still(clip, None, picture := draft.with_suffix(".jpg"))
        (text := draft.with_suffix(".srt")).write_text(as_srt(retimed(lines, *span)), encoding="utf-8")
        account = f"“{title}”, {_passage(video, span)} ({clip.facts}; words from {origin})."
        made = Made(names=[], sources=[video.name], account=account, span=span)
        return Result(deliver(call, [draft, picture, text], title, made).line)


def trim(call: Call) -> Result:
    video = find_video(call, call.args["video"])
    span = _span(call, video)
    origin, lines = words_of(call, video) if call.args.get("captions") else ("", [])
    shape = shape_of(video, call.args.get("focus", "centre") if call.args.get("vertical") else None)
    captions = f"captions from {origin}" if retimed(lines, *span) else "no captions"
    with _draft(call, ".mp4") as draft:
        clip = cut(video, span, shape, lines, draft)
        return _delivered(call, draft, [video], f"{_passage(video, span)} ({clip.facts}; {captions}).")


def join(call: Call) -> Result:
    if not 2 <= len(call.args["videos"]) <= limits.JOINED_PARTS:
        raise Failure(f"Joining takes 2 to {limits.JOINED_PARTS} videos.", "List them in order.")
    videos = [find_video(call, name) for name in call.args["videos"]]
    if sum(video.length_s for video in videos) > limits.VIDEO_S:
        raise Failure(f"Together they are over {limits.VIDEO_S // 3600} hours.", "Join fewer.")
    with _draft(call, ".mp4") as draft:
        whole = joined(videos, draft)
        return _delivered(call, draft, videos, f"{' + '.join(video.name for video in videos)} ({whole.facts}).")


def thumbnail(call: Call) -> Result:
    video = find_video(call, call.args["video"])
    at_s = seconds(call.args["at"]) if "at" in call.args else None
    if at_s and at_s > video.length_s:
        raise Failure(f"{video.name} ends at {shown(video.length_s)}.", "Give an earlier time.")
    with _draft(call, ".jpg") as draft:
        width, height = still(video, at_s, draft)
        place = "near its middle" if at_s is None else f"at {shown(at_s)}"
        return _delivered(call, draft, [video], f"{video.name} {place} ({width}×{height}).")


@contextmanager
def _draft(call: Call, suffix: str) -> Iterator[Path]:
    with TemporaryDirectory(dir=call.scratch) as folder:
        yield Path(folder, f"draft{suffix}")


def _delivered(call: Call, draft: Path, videos: list[Video], account: str) -> Result:
    made = Made(names=[], sources=[video.name for video in videos], account=account)
    return Result(deliver(call, [draft], call.args.get("title") or f"{videos[0].path.stem} edit", made).line)


def _span(call: Call, video: Video) -> tuple[float, float]:
    """An end past the video's is the video's."""
    start, end = seconds(call.args.get("start")), min(seconds(call.args.get("end"), video.length_s), video.length_s)
    if end - start < limits.SHORTEST_S:
        cause = (
            f"{video.name} runs to {shown(video.length_s)}, and these times take in less than {limits.SHORTEST_S} s."
        )
        raise Failure(cause, "Give a start within it, and a later end.")
    return start, end


def _check_room(call: Call, video: Video, span: tuple[float, float]) -> None:
    others = [made.span for made in Job.of(call).made if made.span and made.sources == [video.name]]
    if len(others) >= call.option("highlights"):
        raise Failure(f"{video.name} has all the highlights that the settings allow.", "Go on, or call finish.")
    if (length_s := round(span[1] - span[0], 2)) > (most := call.option("max_seconds")):
        cause = f"In whole lines that is {_passage(video, span)}: {length_s:g} s, and the most is {most:g}."
        raise Failure(cause, "Choose fewer lines.")
    for other in others:
        if min(span[1], other[1]) - max(span[0], other[0]) > length_s / 2:
            raise Failure(f"Most of that is in the highlight of {_passage(video, other)}.", "Choose another passage.")


def _passage(video: Video, span: tuple[float, float]) -> str:
    return f"{video.name} {shown(span[0])}–{shown(span[1])}"
