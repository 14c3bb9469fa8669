"""ComfyUI's entry point."""

WEB_DIRECTORY = "nodes/web"


async def comfy_entrypoint() -> object:
    # Imported late: other tools load this file too, outside ComfyUI and not as a package.
    from .nodes import VovExtension

    return VovExtension()
