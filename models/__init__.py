"""The labeller, and the bundles of models that it runs."""

from tonewire.models.bundle import InvalidBundle
from tonewire.models.conversation import Conversation
from tonewire.models.engines.engine import DeviceUnavailable
from tonewire.models.label import Label, Labelled
from tonewire.models.labeller import Labeller

__all__ = ["Conversation", "DeviceUnavailable", "InvalidBundle", "Label", "Labelled", "Labeller"]
