"""The VOV engine: pictures in, memories out, and back. It never imports ComfyUI."""
