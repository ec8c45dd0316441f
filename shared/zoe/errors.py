"""The error that ends a command with one line and no traceback."""

#: The exit code of a `SetupError` (EX_CONFIG). Restarting will not help, so `zoe up` stops.
SETUP_EXIT_CODE = 78


class SetupError(Exception):
    """Something that only the user can put right. The text names it and the fix."""


def first_cause(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error
