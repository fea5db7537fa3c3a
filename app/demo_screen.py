"""What the demo shows."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext

from rich.console import Console
from rich.live import Live
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from tonewire.analytics.alerts.notice import Notice
from tonewire.analytics.alerts.receivers import Receiver
from tonewire.analytics.selection import Tally
from tonewire.analytics.store import Delivered, Skipped
from tonewire.analytics.summary import Totals
from tonewire.app.terminal import printable, say, show_notice

_STYLES = {
    "very_negative": "bold red",
    "negative": "red",
    "neutral": "",
    "positive": "green",
    "very_positive": "bold green",
}
_MAX_CHARACTERS = 240
_TURNS_OF_A_FILE = 20


class Screen:
    """On a terminal, the dashboard's address and the latest news stay in view under the scrolling turns."""

    def __init__(self, url: str, *, samples: bool) -> None:
        self._console = Console(highlight=False)
        self._url, self._samples, self._stored = url, samples, 0
        self._news = Text("In about a minute, a billing fault will set off an incident." if samples else "Loading…")
        self._footer = Live(self._panel(), console=self._console, auto_refresh=False, transient=True)
        self.receiver = Receiver("this demo's terminal", self._announce)

    @contextmanager
    def showing(self) -> Iterator[None]:
        say(f"dashboard at {self._url}")
        with self._footer if self._console.is_terminal else nullcontext():
            self._footer.refresh()
            yield

    def loaded(self) -> None:
        say(f"stored all {self._stored:,} turns; the dashboard stays up until Ctrl-C")
        self._tell(Text(f"All {self._stored:,} turns are labelled.", style="green"))

    def show(self, turns: Sequence[Delivered], skipped: Sequence[Skipped]) -> None:
        before, self._stored = self._stored, self._stored + len(turns)
        if not self._samples:
            turns, skipped = turns[: max(_TURNS_OF_A_FILE - before, 0)], [s for s in skipped if s.reason != "duplicate"]
            self._tell(Text(f"Loading: {self._stored:,} turns so far."))
        table = Table.grid(padding=(0, 1))
        for width in (10, 8, 13):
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
                Text(printable(turn.conversation_id or "")[-10:], style="dim"),
                Text(turn.role, style="" if customer else "dim"),
                Text(
                    label.sentiment or ("unscored" if customer else ""), style=_STYLES.get(label.sentiment or "", "dim")
                ),
                said,
            )
        for record in skipped:
            table.add_row("", "", Text(record.reason, style="yellow"), Text(printable(record.detail)))
        if table.row_count:
            self._console.print(table)

    def summarise(self, totals: Totals, intents: Sequence[Tally]) -> None:
        self._console.print(
            f"\nRead back from ClickHouse: {totals.turns:,} turns in {totals.conversations:,} conversations.\n"
            f"{totals.negative_turns:,} of {totals.scored_turns:,} scored turns were negative. "
            f"{totals.improving:,} conversations improved and {totals.worsening:,} worsened.\n"
        )
        table = Table("intent", box=None, pad_edge=False)
        for heading in ("conversations", "turned negative"):
            table.add_column(heading, justify="right")
        for row in intents:
            share = "" if row.share is None else f"{row.share:.0%}"
            table.add_row(Text(printable(row.name)), f"{row.conversations:,}", share)
        if intents:
            self._console.print(table)

    def _announce(self, notice: Notice) -> bool:
        show_notice(notice, self._console)
        style = "bold green" if notice.resolved else "bold red"
        self._tell(Text.assemble((printable(notice.title), style), f"\n{notice.summary}\n{notice.link}"))
        return True

    def _tell(self, news: Text) -> None:
        self._news = news
        self._footer.update(self._panel(), refresh=self._footer.is_started)

    def _panel(self) -> Panel:
        lines = Text.assemble("Dashboard: ", (self._url, "bold underline"), "\n", self._news)
        return Panel(lines, subtitle="Ctrl-C ends the demo", subtitle_align="right")
