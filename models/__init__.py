"""The labeller, and the bundles of models that it runs."""

from tonewire.models.bundle import InvalidBundle
from tonewire.models.conversation import Conversation
from tonewire.models.label import Label, Labelled
from tonewire.models.labeller import Labeller
from tonewire.models.sessions import DeviceUnavailable

__all__ = ["Conversation", "DeviceUnavailable", "InvalidBundle", "Label", "Labelled", "Labeller"]
