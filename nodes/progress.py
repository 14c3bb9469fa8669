"""The engine's progress on the running node, and ComfyUI's cancel button in the engine."""

import time

import comfy.model_management
import comfy.utils
from comfy_execution.utils import get_executing_context
from server import PromptServer
from tqdm import tqdm

_STEPS_BEFORE_ESTIMATE = 3


class NodeProgress:
    """The `Progress` of the node that is running: its bar, and the time left."""

    def __init__(self) -> None:
        self.bar = comfy.utils.ProgressBar(1)
        self.started, self.shown = time.monotonic(), ""

    def __call__(self, stage: str, done: int, total: int) -> None:
        # The bar checks too, but it skips updates that come quickly.
        comfy.model_management.throw_exception_if_processing_interrupted()
        self.bar.update_absolute(done, total)
        if done <= 1:  # the first step includes loading the model
            self.started = time.monotonic()
        elif done >= min(_STEPS_BEFORE_ESTIMATE, total):
            left = (time.monotonic() - self.started) / (done - 1) * (total - done)
            self._show(f"{stage}: {tqdm.format_interval(left)} left" if done < total else "done")

    def _show(self, text: str) -> None:
        if text != self.shown:
            self.shown = text
            server = PromptServer.instance
            server.send_progress_text(text, get_executing_context().node_id, server.client_id)
