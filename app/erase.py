"""`tonewire erase`"""

import unicodedata
from contextlib import closing
from typing import Annotated

import typer

from tonewire.analytics.settings import StoreSettings
from tonewire.app.terminal import printable
from tonewire.transcripts.errors import TonewireError


def erase(
    storing: StoreSettings,
    conversation_ids: Annotated[list[str], typer.Argument(help="As they were sent, or as the dashboard shows them.")],
) -> None:
    """Delete conversations from every table, and never store them again. This cannot be undone."""
    from tonewire.analytics.deletion import remove_old_files
    from tonewire.analytics.erasure import entomb, sweep
    from tonewire.analytics.store import Store

    names = [unicodedata.normalize("NFC", name.strip()) for name in conversation_ids]  # As ids are read.
    if not all(names):
        raise TonewireError("a conversation id is empty, so nothing was erased")
    with closing(Store(storing, create=False)) as store:
        erased = list(entomb(store, names))
        sweep(store.database)
        for name, turns, again in erased:
            removed = f"erased {turns:,} turn{'' if turns == 1 else 's'}"
            nothing = "already erased" if again else "matched nothing; no turn will be stored under this id"
            print(f"{printable(name)}: {removed if turns else nothing}", flush=True)
        if not remove_old_files(store.database):
            raise TonewireError(
                "the rows are deleted, but ClickHouse still keeps their old files; run this again later"
            )
    if not all(each.turns or each.again for each in erased):
        raise SystemExit(1)
