"""The labeller, and the bundles of models that it runs."""

import os

# ONNX Runtime reads this when it is imported, and would otherwise report to its makers.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

from tonewire.models.bundle import InvalidBundle
from tonewire.models.conversation import Conversation
from tonewire.models.engines.engine import DeviceUnavailable
from tonewire.models.label import Label, Labelled
from tonewire.models.labeller import Labeller

__all__ = ["Conversation", "DeviceUnavailable", "InvalidBundle", "Label", "Labelled", "Labeller"]
