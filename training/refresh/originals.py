"""A corrected graph carries the one that it was made from, so that every refresh starts from the same place."""

from collections.abc import Mapping

import msgspec
import onnx
from msgspec.structs import replace
from torch import Tensor

from tonewire.models import bundle as layout
from tonewire.models.bundle import Bundle, FaqTask, IntentTask
from tonewire.training.drafts import Draft

# Training exports a graph without notes, which makes that the new place to start from.
_GRAPHS = {"intent": layout.INTENT, "faq": layout.FAQ}
_ORIGINAL = "tonewire.original"


class _Original(msgspec.Struct, frozen=True):
    graph: bytes
    intent: IntentTask | None = None
    faq: FaqTask | None = None


def uncorrected(bundle: Bundle) -> Draft:
    about, content = bundle.description, dict(bundle.content)
    about = replace(about, sentiment=about.sentiment and replace(about.sentiment, habits={}, wordings={}))
    for task, name in _GRAPHS.items():
        if name in content and (note := read_note(content[name], _ORIGINAL)):
            original = msgspec.json.decode(note, type=_Original)
            about, content[name] = replace(about, **{task: getattr(original, task)}), original.graph
    return Draft(about, content)


def corrected(draft: Draft, task: str, graph: bytes, meaning: object) -> Draft:
    """With a task's new graph and description, and its old ones put by."""
    original = _Original(draft.content[name := _GRAPHS[task]], **{task: getattr(draft.about, task)})
    graph = with_note(graph, _ORIGINAL, msgspec.json.encode(original).decode())
    return Draft(replace(draft.about, **{task: meaning}), {**draft.content, name: graph})


def read_note(graph: bytes, key: str) -> str | None:
    return next((note.value for note in onnx.load_from_string(graph).metadata_props if note.key == key), None)


def with_note(graph: bytes, key: str, value: str) -> bytes:
    model = onnx.load_from_string(graph)
    model.metadata_props.add(key=key, value=value)
    return bytes(model.SerializeToString())


def with_weights(graph: bytes, weights: Mapping[str, Tensor]) -> bytes:
    """Each has the name and shape of one in the graph."""
    model = onnx.load_from_string(graph)
    stored = {tensor.name: tensor for tensor in model.graph.initializer}
    for name, tensor in weights.items():
        stored[name].CopyFrom(onnx.numpy_helper.from_array(tensor.detach().numpy(), name))
    return bytes(model.SerializeToString())
