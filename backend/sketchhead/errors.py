"""The failures that a user can act on. Each message says what went wrong and what to do."""


class SketchHeadError(Exception):
    status = "failed"  # as written in reports


class NoFaceError(SketchHeadError):
    status = "no_face"


class UnreadableError(SketchHeadError):
    status = "unreadable"


class TooLargeError(SketchHeadError):
    status = "too_large"


class InstallError(SketchHeadError):
    """A shipped file is missing or damaged, so no input can succeed."""


class OutputError(SketchHeadError):
    """A result cannot be written, or would replace a file."""
