"""Faults in a run, as opposed to faults in the target. Each message names the cause and the fix."""


class SkepticError(Exception):
    """Shown to the user as one message, with no traceback."""

    exit_code = 2


class InputError(SkepticError):
    """A description, setting, option or directory cannot be used."""


class TargetError(SkepticError):
    """The target cannot be reached, or refuses the credentials."""

    exit_code = 3
