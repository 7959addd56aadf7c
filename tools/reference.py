"""Writes docs/reference.md from the protos' comments; with --check, says whether it is current."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from google.protobuf import descriptor_pb2 as pb

ROOT = Path(__file__).resolve().parent.parent
PROTO = ROOT / "proto"
PAGE = ROOT / "docs/reference.md"

OPENING = """\
# API reference

Every call and message of the package `greekholdem.v1`. `make generate` writes this page from
[the contracts](../proto/greekholdem/v1). For tokens, errors and retries see [the gRPC API](api.md).

| Convention | Meaning |
|---|---|
| Money | An `int64` in the currency's minor unit |
| `_ms` | Milliseconds: a length of time, or a moment since the Unix epoch |
| `_bps` | Hundredths of a percent |
| `since_ms`, `until_ms` | From the first moment, up to but not at the second. 0 sets no limit |
| `page_size`, `page_token` | Ask again with each `next_page_token`, until that is empty |
| `request_id` | You choose it for a new request, and keep it for a retry |
| `reason` | In a request, words for the staff log. In an error, an [ErrorReason](#errorreason) |

Later versions add calls, fields, kinds of event and enum values, and never remove or renumber one.
Skip what you do not know.
"""

# Where a comment stands: the numbers of descriptor.proto's fields, each followed by an index.
Place = tuple[int, ...]
MESSAGES, ENUMS, SERVICES, MEMBERS = 4, 5, 6, 2


def compiled() -> list[pb.FileDescriptorProto]:
    protos = sorted(str(path.relative_to(PROTO)) for path in PROTO.glob("greekholdem/v1/*.proto"))
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "set"
        options = ["-I.", "--include_source_info", f"--descriptor_set_out={out}"]
        protoc = [sys.executable, "-m", "grpc_tools.protoc"]
        subprocess.run([*protoc, *options, *protos], cwd=PROTO, check=True)
        return list(pb.FileDescriptorSet.FromString(out.read_bytes()).file)


def comments(files: list[pb.FileDescriptorProto]) -> dict[str, str]:
    """By a thing's name, such as "Turn" or "Turn.seat"."""
    found = {}
    for file in files:
        at = {tuple(each.path): each.leading_comments for each in file.source_code_info.location}
        for place, name, members in _definitions(file):
            found[name] = _markdown(at[place])
            for index, member in enumerate(members):
                found[f"{name}.{member}"] = _markdown(at[*place, MEMBERS, index])
    return found


def _definitions(file: pb.FileDescriptorProto) -> Iterator[tuple[Place, str, list[str]]]:
    for index, message in enumerate(file.message_type):
        yield (MESSAGES, index), message.name, [field.name for field in message.field]
    for index, enum in enumerate(file.enum_type):
        yield (ENUMS, index), enum.name, [value.name for value in enum.value]
    for index, service in enumerate(file.service):
        yield (SERVICES, index), service.name, [method.name for method in service.method]


def _markdown(comment: str) -> str:
    pieces = " ".join(comment.split()).replace("|", r"\|").split("`")
    pieces[::2] = (re.sub(r"[<*\[]", r"\\\g<0>", prose) for prose in pieces[::2])
    return "`".join(pieces)


def _short(type_name: str) -> str:
    return type_name.rpartition(".")[2]


def _link(name: str, heading: str) -> str:
    return f"[{name}](#{heading.replace('.', '').lower()})"


class Reference:
    """A request or a response stands under its call, and every other type under its own name."""

    def __init__(self, files: list[pb.FileDescriptorProto]) -> None:
        self._said = comments(files)
        self._services = sorted((s for f in files for s in f.service), key=lambda s: s.name)
        self._messages = {message.name: message for f in files for message in f.message_type}
        self._enums = {enum.name: enum for f in files for enum in f.enum_type}
        self._calls = {
            _short(type_name): f"{service.name}.{method.name}"
            for service in self._services
            for method in service.method
            for type_name in (method.input_type, method.output_type)
        }

    def blocks(self) -> Iterator[str]:
        yield OPENING.rstrip()
        rows = ["| Service | Calls |", "|---|---|"]
        for service in self._services:
            calls = (_link(m.name, f"{service.name}.{m.name}") for m in service.method)
            rows.append(f"| {_link(service.name, service.name)} | {', '.join(calls)} |")
        yield "\n".join(rows)
        for service in self._services:
            yield from (f"## {service.name}", self._said[service.name])
            for method in service.method:
                yield from self._call(f"{service.name}.{method.name}", method)
        yield "## Messages"
        for name in sorted(self._messages.keys() - self._calls.keys()):
            yield from (f"### {name}", self._said[name], *self._fields(name))
        yield "## Enums"
        for name, enum in sorted(self._enums.items()):
            rows = [
                f"| `{v.name}` | {v.number} | {self._said[f'{name}.{v.name}']} |"
                for v in enum.value
            ]
            yield from (f"### {name}", self._said[name])
            yield "\n".join(["| Value | Number | Meaning |", "|---|---|---|", *rows])

    def _call(self, name: str, method: pb.MethodDescriptorProto) -> Iterator[str]:
        yield from (f"### {name}", self._said[name])
        for part, message, streamed in (
            ("Request", _short(method.input_type), method.client_streaming),
            ("Response", _short(method.output_type), method.server_streaming),
        ):
            yield f"**{part}{' stream' if streamed else ''}.** {self._said[message]}"
            yield from self._fields(message)

    def _fields(self, name: str) -> Iterator[str]:
        message = self._messages[name]
        rows = [
            f"| `{f.name}` | {self._type(message, f)} | {self._said[f'{name}.{f.name}']} |"
            for f in message.field
        ]
        if rows:
            yield "\n".join(["| Field | Type | Meaning |", "|---|---|---|", *rows])

    def _type(self, message: pb.DescriptorProto, field: pb.FieldDescriptorProto) -> str:
        name = _short(field.type_name)
        for entry in message.nested_type:
            if entry.name == name and entry.options.map_entry:
                return "map of " + " to ".join(self._type(entry, each) for each in entry.field)
        scalar = pb.FieldDescriptorProto.Type.Name(field.type).removeprefix("TYPE_").lower()
        shown = _link(name, self._calls.get(name, name)) if name else scalar
        if field.label == field.LABEL_REPEATED:
            return f"repeated {shown}"
        if field.proto3_optional:
            return f"optional {shown}"
        if field.HasField("oneof_index"):
            return f"{shown}, one of `{message.oneof_decl[field.oneof_index].name}`"
        return shown


def main() -> None:
    page = ("\n\n".join(Reference(compiled()).blocks()) + "\n").encode()
    if "--check" not in sys.argv[1:]:
        PAGE.write_bytes(page)
    elif not PAGE.exists() or PAGE.read_bytes() != page:
        sys.exit(f"Run `make generate`. Out of date: {PAGE.relative_to(ROOT)}")


if __name__ == "__main__":
    main()
