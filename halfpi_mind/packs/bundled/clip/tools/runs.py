"""How a run begins and ends."""

from halfpi_core.packkit import Call, Failure, Result, markdown_text

from . import inbox, limits
from .files import Job, entries, find_video, inside, is_video, name_of
from .looking import page


def begin(call: Call) -> Result:
    inbox.settle(call)
    try:
        if call.option("highlights") < 1 or call.option("max_seconds") < 1:
            raise Failure("The settings highlights and max_seconds must be 1 or more.", "Use `pack configure --set`.")
        if call.inputs.get("subtitles") and not call.inputs.get("video"):
            raise Failure("The input subtitles is for one video.", "Give the input video too.")
        if call.inputs.get("request"):
            return _for_request(call)
        if name := call.inputs.get("video"):
            video = find_video(call, name)
            Job(wanted=[video.name]).save(call)
            return Result(page(call, video))
        return _for_folder(call)
    except Failure as failure:
        failure.done = True
        raise


def finish(call: Call) -> Result:
    job, problem = Job.of(call), " ".join(call.args.get("problem", "").split())[: limits.PROBLEM_CHARS]
    used = {name for made in job.made for name in made.sources}
    if (left := [name for name in job.wanted if name not in used]) and not problem:
        raise Failure(f"There is no highlight of {', '.join(left)}.", "Call highlight, or give finish the problem.")
    if not (job.made or job.probed or problem):
        raise Failure("Nothing has been made.", "Use the tools first, or give finish the problem.")
    if problem and not job.made and not job.taken:
        raise Failure(f"Nothing was made. The model says: {problem}", done=True)
    rows = [made.line for made in job.made] or list(job.probed.values())
    rows += [f"{name}: nothing was made." for name in left]
    report = _listed([*map(markdown_text, rows), *job.remarks])
    if problem:
        report += f"\n\nThe model says: {markdown_text(problem)}"
    if job.made:
        report += f"\n\nTo save the files: halfpi pack download {call.run['id']}"
    inbox.offer(call, job.taken)
    return Result(report, done=True)


def _listed(rows: list[str]) -> str:
    return "\n".join(f"- {row}" for row in rows)


def _for_request(call: Call) -> Result:
    if name := call.inputs.get("video"):
        video = find_video(call, name)
        return Result(f"{video.name}: {video.facts}.")
    folders = dict.fromkeys(inside(name) for name in (".", call.option("folder") or "."))
    names = [name_of(file) for folder in folders if folder.is_dir() for file in entries(folder) if is_video(file)]
    return Result("\n".join(["Some videos in the workspace:", *(names[: limits.LISTED_VIDEOS] or ["(none found)"])]))


def _for_folder(call: Call) -> Result:
    if not (folder := inside(named := call.option("folder") or ".")).is_dir():
        cause = f"The workspace has no folder {named}."
        advice = (
            "Make it, or name another with `halfpi pack configure clip --set folder=PATH`, "
            "or name one video with `--input video=FILE`."
        )
        if call.trigger.get("kind") == "schedule":
            return Result(f"{cause} {advice}", done=True, notify=not call.run.get("last_completed_at"))
        raise Failure(cause, advice)
    if not (new := inbox.new_videos(call, folder)):
        return Result(f"No new videos in {named}.", done=True, notify=False)
    job, pages = Job(), list[str]()
    for name, done, unusable in new:
        if len(pages) == limits.VIDEOS_PER_RUN or len(job.taken) == limits.LISTED_VIDEOS:
            job.remarks.append(f"New videos left for the next run: {len(new) - len(job.taken)}.")
            break
        try:
            pages.append(
                page(call, find_video(call, name), room=limits.PAGE_BYTES // min(len(new), limits.VIDEOS_PER_RUN))
            )
            job.wanted.append(name)
            job.taken[name] = done
        except Failure as failure:
            if failure.done:
                raise
            job.remarks.append(f"Skipped: {markdown_text(str(failure))} {failure.advice}")
            job.taken[name] = unusable
    if not pages:
        inbox.offer(call, job.taken)
        return Result(_listed(job.remarks), done=True)
    job.save(call)
    return Result("\n\n".join(pages))
