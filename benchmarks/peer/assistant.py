"""The peer: Pipecat with its default turn-taking, on our models. It runs in an environment of its own.

usage: assistant.py GGUF WHISPER_FOLDER VOICE_FOLDER PAGE
"""

import asyncio
import json
import secrets
import sys
from pathlib import Path

import openai
from llama_server import serving
from loguru import logger
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.frames import frames
from pipecat.observers.base_observer import BaseObserver, FramePushed
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair, LLMUserAggregatorParams
from pipecat.services.openai.llm import OpenAILLMService
from pipecat.services.piper.tts import PiperTTSService
from pipecat.services.whisper.stt import WhisperSTTService
from pipecat.transports.local.audio import LocalAudioTransport, LocalAudioTransportParams
from pipecat.workers.runner import WorkerRunner

PERSONA = (
    "You are a voice assistant. Answer the user's question about the page below in one short spoken sentence. "
    "No lists, no markdown."
)


def emit(**event: str) -> None:
    print(json.dumps(event), flush=True)


class Reporter(BaseObserver):
    reply = ""

    async def on_push_frame(self, data: FramePushed) -> None:
        if isinstance(data.frame, frames.TranscriptionFrame):
            emit(type="user", text=data.frame.text)
        elif isinstance(data.frame, frames.LLMTextFrame):
            self.reply += data.frame.text
        elif isinstance(data.frame, frames.LLMFullResponseEndFrame):
            emit(type="reply", text=self.reply)
            self.reply = ""


async def converse(url: str, key: str, whisper: str, voices: Path, system: str) -> None:
    transport = LocalAudioTransport(LocalAudioTransportParams(audio_in_enabled=True, audio_out_enabled=True))
    stt = WhisperSTTService(device="cpu", compute_type="int8", settings=WhisperSTTService.Settings(model=whisper))
    settings = OpenAILLMService.Settings(model="local", system_instruction=system, temperature=0, max_tokens=60)
    llm = OpenAILLMService(base_url=url, api_key=key, settings=settings)
    tts = PiperTTSService(download_dir=voices, settings=PiperTTSService.Settings(voice="en_US-ljspeech-medium"))
    turns = LLMUserAggregatorParams(vad_analyzer=SileroVADAnalyzer())
    user, assistant = LLMContextAggregatorPair(LLMContext(), user_params=turns)
    # Puts the page in the server's cache, so that the first question does not pay for it.
    messages = [{"role": "system", "content": system}, {"role": "user", "content": "Hello"}]
    openai.OpenAI(base_url=url, api_key=key).chat.completions.create(model="local", messages=messages, max_tokens=1)
    worker = PipelineWorker(
        Pipeline([transport.input(), stt, user, llm, tts, transport.output(), assistant]),
        params=PipelineParams(audio_in_sample_rate=16_000, audio_out_sample_rate=24_000),
        observers=[Reporter(observe_every_push=False)],
        enable_rtvi=False,
        idle_timeout_secs=None,
    )
    worker.add_event_handler("on_pipeline_started", lambda *_: emit(type="state", state="listening"))
    runner = WorkerRunner()
    await runner.add_workers(worker)
    await runner.run()


if __name__ == "__main__":
    model, whisper, voices, page = sys.argv[1:]
    logger.remove()
    with serving(model, key := secrets.token_hex()) as url:
        asyncio.run(converse(url, key, whisper, Path(voices), f"{PERSONA}\n\nPage:\n{Path(page).read_text()}"))
