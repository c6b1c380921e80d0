"""Listening to a video that has no subtitles, if the extra `speech` and a model are there."""

import shlex
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from halfpi_core.packkit import Call, Failure

from .ffmpeg import ffmpeg, source
from .lines import Line
from .videos import Video

MODEL_FILES = ("config.json", "generation_config.json", "model.safetensors", "tokenizer.json")
_DOWNLOAD = f"uvx --from huggingface-hub hf download openai/whisper-small {' '.join(MODEL_FILES)} --local-dir"


def obstacle(call: Call) -> str | None:
    """What to do to get speech recognition, unless it is ready."""
    steps, folder = [], _folder(call)
    if not all(map(find_spec, ("ctranslate2", "safetensors", "tokenizers"))):
        steps.append('run `uv tool install ".[speech]"` in the Half-Pi folder of this Hand')
    if not all((folder / name).is_file() for name in MODEL_FILES):
        steps.append(f"run `{_DOWNLOAD} {shlex.quote(str(folder))}` in the workspace")
    return " and ".join(steps) or None


def transcribe(call: Call, video: Video) -> list[Line]:
    advice = "Put an SRT or VTT file of the same name beside it"
    if video.sound is None:
        raise Failure(f"{video.name} has neither subtitles nor sound.", f"{advice}.")
    if missing := obstacle(call):
        raise Failure(f"{video.name} has no subtitles.", f"{advice}, or for speech recognition {missing}.")
    from .whisper import Whisper

    model = Whisper(_folder(call), call.state / "whisper")
    with TemporaryDirectory(dir=call.scratch) as folder:
        sound = "-map", f"0:{video.sound}", "-af", "aresample=16000:async=1:first_pts=0", "-ac", "1", "-f", "s16le"
        ffmpeg(*source(video.path), *sound, "sound", folder=Path(folder))
        return list(model.hear(Path(folder, "sound"), call.option("language") or ""))


def _folder(call: Call) -> Path:
    return Path(call.option("speech_model") or "whisper")
