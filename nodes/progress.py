"""The engine's progress on the running node, and ComfyUI's cancel button in the engine."""

import comfy.model_management
import comfy.utils

from ..vov_core.progress import Progress


def node_progress() -> Progress:
    bar = comfy.utils.ProgressBar(1)

    def report(stage: str, done: int, total: int) -> None:
        # The bar checks too, but it skips updates that come quickly.
        comfy.model_management.throw_exception_if_processing_interrupted()
        bar.update_absolute(done, total)

    return report
