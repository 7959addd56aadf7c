from hashlib import sha256

import pyarrow as pa
import pytest

from greekholdem.runtime.archive.location import destination, parse_location
from greekholdem.runtime.archive.reading import Place
from greekholdem.runtime.archive.store import ArchiveFile, DamagedArchive
from greekholdem.runtime.archive.writing import SEGMENT, write_and_read_back
from greekholdem.runtime.errors import Refusal

SCHEMA = pa.schema({"hand": pa.int64(), SEGMENT: pa.binary()})
BODIES = [b"first" * 100, b"second" * 100]
ROWS = [{"hand": 1}, {"hand": 2, SEGMENT: BODIES[0]}, {"hand": 3, SEGMENT: BODIES[1]}]


@pytest.fixture
def file(tmp_path):
    return ArchiveFile(str(tmp_path / "new folder"), "hands/one.parquet")


@pytest.mark.parametrize(
    ("typed", "location"),
    [
        ("/srv//archive/", "/srv/archive"),
        ("file:///srv/old%20hands", "/srv/old hands"),
        ("file://localhost/srv", "/srv"),
        ("s3://room/history/", "s3://room/history"),
    ],
)
def test_a_location_has_one_spelling(typed, location):
    assert parse_location(typed) == location


@pytest.mark.parametrize(
    "typed", ["", "archive", "s3://", "s3://room/a/../b", "gs://room", "/a\nb"]
)
def test_anything_else_is_no_location(typed):
    with pytest.raises(ValueError, match="absolute path"):
        parse_location(typed)


def test_a_deployed_service_writes_only_within_its_setting():
    assert destination("", "/srv/a", is_deployed=True) == "/srv/a"
    assert destination("/srv/a/2026", "/srv/a", is_deployed=True) == "/srv/a/2026"
    for asked, allowed in (("/srv/ab", "/srv/a"), ("/srv/a/../b", "/srv/a"), ("/srv/a", None)):
        with pytest.raises(Refusal):
            destination(asked, allowed, is_deployed=True)


async def test_half_a_file_from_a_crash_is_replaced(file):
    whole = await write_and_read_back(file, SCHEMA, ROWS)
    await file.write((await file.read())[:700], replace=True)
    assert await write_and_read_back(file, SCHEMA, ROWS) == whole


async def test_a_store_that_gives_back_other_bytes_fails_the_write(file, monkeypatch):
    async def changed(_):
        return b"PAR1"

    monkeypatch.setattr(ArchiveFile, "read", changed)
    with pytest.raises(DamagedArchive, match="does not read back"):
        await write_and_read_back(file, SCHEMA, ROWS)


@pytest.mark.parametrize("kept", [0, 10, 700])
async def test_a_segment_is_read_by_its_offset_unless_its_file_was_cut_short(file, kept):
    written, body = await write_and_read_back(file, SCHEMA, ROWS), BODIES[1]
    place = Place(file, written.sha256, written.starts[1], len(body), sha256(body).digest(), False)
    assert await place.read() == body
    await file.write((await file.read())[:kept], replace=True)
    with pytest.raises(DamagedArchive, match=r"hands/one\.parquet has changed"):
        await place.read()
