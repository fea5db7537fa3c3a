"""Settings for the labeller."""

import os
from typing import Annotated, Literal

from msgspec import Meta, Struct

Device = Literal["auto", "cpu", "cuda", "torch"]


class ModelSettings(Struct, frozen=True):
    bundle: Annotated[
        str | None, Meta(description="Folder of the models, until others are promoted. Unset, the starter bundle.")
    ] = None
    device: Annotated[Device, Meta(description="Where the networks run; auto takes CUDA if it works.")] = "auto"
    threads: Annotated[int, Meta(ge=1, description="CPU threads for the encoder.")] = 1

    def folder(self) -> str | None:
        """None for the starter."""
        return os.path.expanduser(self.bundle) if self.bundle else None
