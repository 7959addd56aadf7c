"""A template's next version, and what it would change under seated players."""

from collections.abc import Callable, Iterator, Sequence

from greekholdem.money import figure, money
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.game import config
from greekholdem.table.lobby.listing import follows
from greekholdem.v1.game_pb2 import Structure, TableConfig
from greekholdem.v1.lobby_pb2 import PutTemplateRequest, TableSummary, Template


def next_version(
    request: PutTemplateRequest, last: Template | None, tables: Sequence[TableSummary]
) -> Template:
    """`tables` are the template's open ones."""
    if request.HasField("config") or not request.retired:
        terms = config.complete(request.config)
    elif last:
        terms = last.config
    else:
        raise Refusal(Reason.NOT_FOUND, "no template has that id")
    if terms.private:
        raise Refusal(Reason.INVALID_FIELD, "a template's tables cannot be private")
    for field in ("currency", "seats", "anonymous"):
        if last and getattr(last.config, field) != getattr(terms, field):
            raise Refusal(Reason.INVALID_FIELD, f"{field} cannot change between versions")
    version = last.version + 1 if last else 1
    inherited = last.followed_from_version if last else 0
    template = Template(
        template_id=request.template_id,
        version=version,
        config=terms,
        retired=request.retired,
        followed_from_version=version if request.new_tables_only else inherited,
    )
    template.config.template_id, template.config.template_version = request.template_id, version
    seated = [table for table in tables if table.players]
    template.warnings.extend(_changes([t for t in seated if follows(t, template)], terms))
    if not request.new_tables_only and not request.retired:
        template.warnings.extend(_kept([t for t in seated if not follows(t, template)], terms))
    return template


def _changes(seated: Sequence[TableSummary], new: TableConfig) -> Iterator[str]:
    for what, in_words in _TERMS.items():
        if changed := [table for table in seated if in_words(table.config) != in_words(new)]:
            old = " or ".join(sorted({in_words(table.config) for table in changed}))
            players = sum(table.players for table in changed)
            whom = f"{players} seated player{'s' * (players > 1)}"
            yield f"the {what} from {old} to {in_words(new)} under {whom}"


def _kept(left_behind: Sequence[TableSummary], new: TableConfig) -> Iterator[str]:
    for table in left_behind:
        if old := [say(table.config) for say in _TERMS.values() if say(table.config) != say(new)]:
            yield (
                f"table {table.table_id} keeps its terms ({'; '.join(old)}),"
                " since a later version was for new tables only: close it to end them"
            )


def _stakes(terms: TableConfig) -> str:
    blinds = f"{figure(terms.small_blind, terms.currency)}/{money(terms.big_blind, terms.currency)}"
    return f"{blinds} with an ante of {money(terms.ante, terms.currency)}" if terms.ante else blinds


def _structure(terms: TableConfig) -> str:
    return Structure.Name(terms.structure).removeprefix("STRUCTURE_").lower().replace("_", "-")


def _rake(terms: TableConfig) -> str:
    if not terms.rake_bps:
        return "none"
    currency, jackpot = terms.currency, terms.jackpot
    notes = [f"cap {money(t.cap, currency)} to {t.max_players} players" for t in terms.rake_caps]
    notes.append(f"cap {money(terms.rake_cap, currency)}" * terms.HasField("rake_cap") or "no cap")
    if terms.HasField("jackpot"):
        notes.append(f"{jackpot.drop_bps / 100:g}% of it to the jackpot {jackpot.pool}".rstrip())
    return f"{terms.rake_bps / 100:g}% ({', '.join(notes)})"


_TERMS: dict[str, Callable[[TableConfig], str]] = {
    "stakes change": _stakes,
    "structure changes": _structure,
    "rake changes": _rake,
}
