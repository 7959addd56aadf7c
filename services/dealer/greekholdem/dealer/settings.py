"""The settings of the dealer."""

from pathlib import Path

from greekholdem.runtime.settings import Settings


class DealerSettings(Settings):
    keys_dir: Path
