"""Errors that are shown to people. Each message names the cause and, where there is one, the next step."""


class QuarterdeckError(Exception):
    status = 500


class Invalid(QuarterdeckError):
    status = 400


class SignedOut(QuarterdeckError):
    status = 401


class Forbidden(QuarterdeckError):
    status = 403


class NotFound(QuarterdeckError):
    status = 404


class Conflict(QuarterdeckError):
    status = 409


class TooLarge(QuarterdeckError):
    status = 413


class TooMany(QuarterdeckError):
    status = 429


class Unreachable(QuarterdeckError):
    status = 503


def for_status(status: int, message: str) -> QuarterdeckError:
    known = {kind.status: kind for kind in QuarterdeckError.__subclasses__()}
    return known.get(status, QuarterdeckError)(message)
