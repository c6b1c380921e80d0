"""The tools that only read."""

from halfpi_core.packkit import Call, Result

from . import limits
from .clock import seconds, shown
from .files import Job, find_video
from .subtitles import words_of, written
from .videos import Video


def probe(call: Call) -> Result:
    video, job = find_video(call, call.args["video"]), Job.of(call)
    origin = next((origin for origin, lines in written(call, video) if lines), None)
    job.probed[video.name] = f"{video.name}: {video.facts}; {f'words from {origin}' if origin else 'no subtitles'}."
    job.save(call)
    return Result(job.probed[video.name])


def transcript(call: Call) -> Result:
    return Result(page(call, find_video(call, call.args["video"]), seconds(call.args.get("start"))))


def page(call: Call, video: Video, start_s: float = 0, room: int = limits.PAGE_BYTES) -> str:
    origin, lines = words_of(call, video)
    rows, first = [f"{video.name}: {video.facts}; words from {origin}."], None
    for line in lines:
        if (at := round(line.start_s, 2)) >= round(start_s, 2):
            first = at if first is None else first
            if room <= 0 and at > first:
                return "\n".join([*rows, f"There is more: call transcript with start {shown(at)}."])
            rows.append(f"[{shown(line.start_s)}–{shown(line.end_s)}] {line.text}")
            room -= len(rows[-1].encode())
    return "\n".join([*rows, "That is the end."])
