"""`tonewire suggest`"""

import msgspec

from tonewire.analytics.settings import DATA_DIR, StoreSettings
from tonewire.app.inputs import Inputs
from tonewire.app.label import Files, open_labeller, print_in_order
from tonewire.app.options import DataDir
from tonewire.models.label import Labelled
from tonewire.models.replies.settings import ReplySettings
from tonewire.models.settings import ModelSettings
from tonewire.transcripts.settings import ReadSettings


def suggest(
    reading: ReadSettings,
    models: ModelSettings,
    replies: ReplySettings,
    files: Files = None,
    data_dir: DataDir = DATA_DIR,
) -> None:
    """Print a drafted reply for each customer's turn, as JSON Lines. Needs a reader, but no services."""
    from tonewire.models.replies.drafter import Drafter

    inputs = Inputs(files or [], reading)
    drafter, labeller = Drafter(replies, StoreSettings(data_dir=data_dir).folder()), open_labeller(models, reading)

    def drafted(labelled: Labelled) -> msgspec.Struct | None:
        return drafter.draft(labelled.turn, labeller) if labelled.turn.role == "customer" else None

    print_in_order(inputs, labeller, drafted, at_once=1)
    inputs.finish()
