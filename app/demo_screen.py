"""What the demo shows."""

from collections.abc import Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from tonewire.analytics.store import Delivered, Skipped
from tonewire.analytics.summary import IntentTotal, Totals
from tonewire.app.terminal import printable

_STYLES = {
    "very_negative": "bold red",
    "negative": "red",
    "neutral": "",
    "positive": "green",
    "very_positive": "bold green",
}
_MAX_CHARACTERS = 240


class Screen:
    def __init__(self) -> None:
        self._console = Console(highlight=False)

    def show(self, turns: Sequence[Delivered], skipped: Sequence[Skipped]) -> None:
        table = Table.grid(padding=(0, 1))
        for width in (8, 8, 13):
            table.add_column(width=width, no_wrap=True)
        table.add_column(overflow="fold")
        for delivered in sorted(turns, key=lambda delivered: delivered.received):
            turn, label = delivered.labelled.turn, delivered.labelled.label
            customer = turn.role == "customer"
            said = Text(printable(turn.text), style="" if customer else "dim")
            said.truncate(_MAX_CHARACTERS, overflow="ellipsis")
            if label.intent:
                said.append(f"  → {printable('/'.join(label.intent))}", style="cyan")
            table.add_row(
                Text(printable(turn.conversation_id or "")[-8:], style="dim"),
                Text(turn.role, style="" if customer else "dim"),
                Text(
                    label.sentiment or ("unscored" if customer else ""), style=_STYLES.get(label.sentiment or "", "dim")
                ),
                said,
            )
        for record in skipped:
            table.add_row("", "", Text(record.reason, style="yellow"), Text(printable(record.detail)))
        self._console.print(table)

    def summarise(self, totals: Totals, intents: Sequence[IntentTotal]) -> None:
        self._console.print(
            f"\nRead back from ClickHouse: {totals.turns:,} turns in {totals.conversations:,} conversations.\n"
            f"{totals.negative_turns:,} of {totals.scored_turns:,} scored turns were negative. "
            f"{totals.improving:,} conversations improved and {totals.worsening:,} worsened.\n"
        )
        table = Table("intent", box=None, pad_edge=False)
        for heading in ("conversations", "mean score"):
            table.add_column(heading, justify="right")
        for row in intents:
            score = "" if row.score is None else f"{row.score:+.2f}"
            table.add_row(Text(printable(row.intent)), f"{row.conversations:,}", score)
        if intents:
            self._console.print(table)
