"""Names the exact dealing code that a report is about."""

from hashlib import sha256
from importlib import resources

PACKAGES = ("dealer", "fairness")


def source_listing() -> str:
    """The installed files' hashes, in the form that `sha256sum` prints and checks."""
    lines = []
    for package in PACKAGES:
        files = resources.files(f"greekholdem.{package}").iterdir()
        for file in sorted(files, key=lambda file: file.name):
            if file.name.endswith(".py"):
                lines.append(f"{sha256(file.read_bytes()).hexdigest()}  {package}/{file.name}\n")
    return "".join(lines)


def fingerprint(listing: str) -> str:
    return sha256(listing.encode()).hexdigest()
