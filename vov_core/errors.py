"""The error that users see."""


class VovError(Exception):
    """A refusal: one line that names the cause and, where there is one, the way out."""


def printable(text: str) -> str:
    """Escape line breaks and terminal codes, so that text from a file stays one inert line."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
