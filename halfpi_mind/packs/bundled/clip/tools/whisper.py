"""Whisper on CTranslate2: from 16 kHz sound to timed lines."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import ctranslate2
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from tokenizers import Tokenizer

from halfpi_core.packkit import Failure

from .lines import Line
from .whisper_weights import converted

_RATE, _FFT, _HOP, _WINDOW_S, _TICK_S = 16_000, 400, 160, 30, 0.02
_SILENT_PEAK = 30
"""About -60 dB. Whisper makes words up for silence."""


class Whisper:
    def __init__(self, folder: Path, cache: Path) -> None:
        try:
            self._model = ctranslate2.models.Whisper(str(converted(folder, cache)), compute_type="int8")
            generation = json.loads((folder / "generation_config.json").read_bytes())
            self._first_time = generation["no_timestamps_token_id"] + 1
        except (LookupError, ValueError, RuntimeError, SafetensorError) as error:
            cause = f"{folder} does not hold a whole Whisper model: {error}."
            raise Failure(cause, "Download it again.", done=True) from None
        self._languages = generation.get("lang_to_id", {})
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self._filters = _mel_filters(self._model.n_mels)

    def hear(self, sound: Path, language: str) -> Iterator[Line]:
        """`sound` holds 16-bit samples. The model hears up to 30 s at a time, from a sound to a pause."""
        token = f"<|{re.split('[-_]', language.lower())[0]}|>" if language else None
        if token and self._languages and token not in self._languages:
            raise Failure(f"Whisper knows no language {language}.", "Set language to a code such as en.", done=True)
        at = 0
        while len(samples := np.fromfile(sound, "<i2", _WINDOW_S * _RATE, offset=2 * at)) > _RATE / 4:
            loud = np.flatnonzero(samples > _SILENT_PEAK)
            if not len(loud) or loud[0] > _RATE / 2:
                at += int(loud[0]) - _RATE // 4 if len(loud) else len(samples)
                continue
            samples = samples[: _pause(samples)]
            lines = self._window(samples, token)
            yield from (Line(at / _RATE + start, at / _RATE + end, text) for start, end, text in lines)
            reached = round(lines[-1].end_s * _RATE) if lines else 0
            stopped_early = _RATE <= reached < len(samples) - 3 * _RATE
            at += reached + _RATE // 2 if stopped_early else len(samples)

    def _window(self, samples: NDArray[np.int16], language: str | None) -> list[Line]:
        encoded = self._model.encode(ctranslate2.StorageView.from_array(self._spectrogram(samples)))
        prompt = ["<|startoftranscript|>"]
        if self._model.is_multilingual:
            prompt += [language or self._model.detect_language(encoded)[0][0][0], "<|transcribe|>"]
        [heard] = self._model.generate(encoded, [prompt], return_scores=True, return_no_speech_prob=True)
        is_speech = heard.no_speech_prob < 0.6 or heard.scores[0] > -1
        return list(self._lines(heard.sequences_ids[0], len(samples) / _RATE)) if is_speech else []

    def _lines(self, tokens: list[int], length_s: float) -> Iterator[Line]:
        start, words = 0.0, []
        for token in [*tokens, self._first_time + round(length_s / _TICK_S)]:
            if token < self._first_time:
                words.append(token)
                continue
            time_s = min((token - self._first_time) * _TICK_S, length_s)
            if (text := " ".join(self._tokenizer.decode(words).split())) and time_s > start:
                yield Line(start, time_s, text)
            start, words = time_s, []

    def _spectrogram(self, samples: NDArray[np.int16]) -> NDArray[np.float32]:
        wave = np.pad(np.pad(samples / 32768, (0, _WINDOW_S * _RATE - len(samples))), _FFT // 2, "reflect")
        frames = np.lib.stride_tricks.sliding_window_view(wave, _FFT)[::_HOP][:-1] * np.hanning(_FFT + 1)[:-1]
        levels = np.log10(np.maximum(self._filters @ (np.abs(np.fft.rfft(frames)) ** 2).T, 1e-10))
        return np.ascontiguousarray((np.maximum(levels, levels.max() - 8)[None] + 4) / 4, np.float32)


def _pause(samples: NDArray[np.int16]) -> int:
    """Where a full window ends: in the quietest quarter second of its last third, and so not within a word."""
    if len(samples) < _WINDOW_S * _RATE:
        return len(samples)
    start, quarter = len(samples) * 2 // 3, _RATE // 4
    levels = np.abs(samples[start:].astype(float)).reshape(-1, quarter).sum(axis=1)
    return start + int(levels.argmin()) * quarter + quarter // 2


def _mel_filters(count: int) -> NDArray[np.float64]:
    """Triangles of equal area on Slaney's scale, which is linear up to 1 kHz (15 mels) and logarithmic above."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(_RATE / 2000) / step, count + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(step * (mels - 15)))
    bins = np.fft.rfftfreq(_FFT, 1 / _RATE)
    corners = (edges[index : index + 3] for index in range(count))
    return np.array([np.interp(bins, each, [0, 2 / (each[2] - each[0]), 0]) for each in corners])
