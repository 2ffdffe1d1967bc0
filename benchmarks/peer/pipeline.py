"""Pipecat's usual pipeline with its default turn-taking. It prints the lines of `aioverlay talk --json`."""

import json
from pathlib import Path

from loguru import logger
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair, LLMUserAggregatorParams
from pipecat.services.openai.llm import OpenAILLMService
from pipecat.services.piper.tts import PiperTTSService
from pipecat.services.whisper.stt import WhisperSTTService
from pipecat.transports.local.audio import LocalAudioTransport, LocalAudioTransportParams
from pipecat.workers.runner import WorkerRunner


def emit(**event: object) -> None:
    print(json.dumps(event), flush=True)


async def converse(url: str, key: str, whisper: str, voices: Path, system: str) -> None:
    logger.remove()
    transport = LocalAudioTransport(LocalAudioTransportParams(audio_in_enabled=True, audio_out_enabled=True))
    stt = WhisperSTTService(device="cpu", compute_type="int8", settings=WhisperSTTService.Settings(model=whisper))
    settings = OpenAILLMService.Settings(model="local", system_instruction=system, temperature=0, max_tokens=80)
    llm = OpenAILLMService(base_url=url, api_key=key, settings=settings)
    voice = PiperTTSService.Settings(voice="en_US-ljspeech-medium")
    # By default a reply is taken to be over after 3 s without new sound, and a CPU can take longer over a sentence.
    tts = PiperTTSService(download_dir=voices, settings=voice, stop_frame_timeout_s=30)
    # By default a turn is given up after 5 s without a transcript, which Whisper can take while the page is being read.
    turns = LLMUserAggregatorParams(vad_analyzer=SileroVADAnalyzer(), user_turn_stop_timeout=20)
    user, assistant = LLMContextAggregatorPair(LLMContext(), user_params=turns)
    worker = PipelineWorker(
        Pipeline([transport.input(), stt, user, llm, tts, transport.output(), assistant]),
        params=PipelineParams(audio_in_sample_rate=16_000, audio_out_sample_rate=24_000),
        enable_rtvi=False,
        idle_timeout_secs=None,
    )
    worker.add_event_handler("on_pipeline_started", lambda *_: emit(type="state", state="listening"))
    worker.add_event_handler("on_pipeline_error", lambda _, frame: emit(type="error", message=frame.error))
    user.add_event_handler("on_user_turn_stopped", lambda _, __, turn: emit(type="user", text=turn.content))
    assistant.add_event_handler(
        "on_assistant_turn_stopped", lambda _, turn: emit(type="reply", text=turn.content, interrupted=turn.interrupted)
    )
    runner = WorkerRunner()
    await runner.add_workers(worker)
    await runner.run()
