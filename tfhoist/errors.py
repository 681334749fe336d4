"""The failures that tfhoist explains to its user in one line."""

from pathlib import Path


class TfhoistError(Exception):
    """tfhoist cannot do what it was asked; the message names the cause."""


class FileError(TfhoistError):
    """One file cannot be read, parsed or written. The other files are still done."""

    def __init__(self, path: Path, message: str) -> None:
        super().__init__(path, message)
        self.path = path
        self.message = message

    def __str__(self) -> str:
        return f"{self.path}: {self.message}"
