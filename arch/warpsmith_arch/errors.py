"""The base of every error that a user can cause."""


class Error(Exception):
    """Something a user can put right. The message names the cause."""
