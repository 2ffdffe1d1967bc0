"""onnxruntime, and the one thread on which all inference takes its turn.

Stages that overlap slow each other by more than they gain, so each gets every core in turn.
"""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import onnxruntime
from numpy.typing import NDArray

from aioverlay.engines.cores import thread_count

T = TypeVar("T")

onnxruntime.set_seed(0)  # The voice draws random noise. With a seed, the same run makes the same sound.

# The graphs run one at a time, so they share one arena. With one each, each would keep its own largest run's memory.
_memory = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
onnxruntime.create_and_register_allocator(onnxruntime.OrtMemoryInfo("Cpu", *_memory), None)

_worker = ThreadPoolExecutor(1, "inference")
_job = threading.local()


def open_graph(path: Path) -> onnxruntime.InferenceSession:
    """Our converters write graphs that need no optimising, and these load sooner without."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count()
    options.log_severity_level = 4
    options.enable_mem_pattern = False  # Input shapes change from run to run, so no allocation plan is reused.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.use_env_allocators", "1")
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.add_session_config_entry("session.prepack.enable_parallel", "1")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def run_options() -> onnxruntime.RunOptions | None:
    """The options through which the current job can be stopped in the middle of a graph."""
    return getattr(_job, "options", None)


def infer(graph: onnxruntime.InferenceSession, **inputs: NDArray[Any]) -> list[NDArray[Any]]:
    return list(graph.run(None, inputs, run_options()))


async def run(work: Callable[..., T], *args: Any) -> T:
    """Call `work` on the inference thread. Cancelling stops it within one operator."""
    options = onnxruntime.RunOptions()
    options.log_severity_level = 4

    def job() -> T:
        _job.options = options
        return work(*args)

    try:
        return await asyncio.get_running_loop().run_in_executor(_worker, job)
    finally:
        options.terminate = True


def simplify(source: Path, target: Path) -> None:
    """Save a graph with the optimisations that suit every CPU, so that they need not be made at each load."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(target)
    onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])
