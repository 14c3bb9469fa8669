"""The VOV engine: pictures in, memories out, and back. It never imports ComfyUI."""

__version__ = "0.1.0"
