"""PKI folders, shared with the command line."""

from pathlib import Path

from . import _native
from ._types import StrPath


class Pki:
    """A root with its enrolment and authorisation authorities, in a folder."""

    def __init__(self, folder: StrPath, *, passphrase: str | None = None) -> None:
        """Opens what `Pki.create` or `postroad pki init` made."""
        self.folder = Path(folder)
        self.suite: str = _native.pki_suite(folder)
        self._passphrase = passphrase

    @classmethod
    def create(
        cls,
        folder: StrPath,
        suite: str,
        *,
        config: StrPath | None = None,
        passphrase: str | None = None,
    ) -> "Pki":
        """Makes a new PKI, and overwrites none. `config` is a TOML file of settings."""
        _native.create_pki(folder, suite, config, passphrase)
        return cls(folder, passphrase=passphrase)

    @property
    def trust(self) -> Path:
        """The public part, for receivers."""
        return self.folder / "trust"

    def issue_tickets(
        self, out: StrPath, count: int = 1, *, passphrase: str | None = None
    ) -> list[str]:
        """Adds tickets with fresh keys to a folder, and returns their ids."""
        return _native.issue_tickets(self.folder, out, count, self._passphrase, passphrase)
