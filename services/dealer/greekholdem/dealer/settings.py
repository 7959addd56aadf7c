"""The settings of the dealer."""

from pathlib import Path

from greekholdem.runtime.archive.location import Location
from greekholdem.runtime.config.settings import Settings


class DealerSettings(Settings):
    keys_dir: Path
    archive_url: Location | None = None
