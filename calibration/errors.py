"""The root of every error that a user can cause and mend."""


class UserError(Exception):
    """A mistake in the input. Its text names the cause and is shown without a traceback."""


class CalibrationError(UserError):
    """A calibration that cannot be read, or that cannot be true."""
