"""Filling each folder's settings from flags, then `TONEWIRE_*` variables, then `tonewire.toml`."""

import functools
import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args, get_type_hints

import msgspec
import typer

from tonewire.app.groups import GROUPS
from tonewire.app.logs import LogSettings, configure
from tonewire.transcripts.errors import TonewireError

Group = TypeVar("Group", bound=msgspec.Struct)
DataDir = Annotated[str, typer.Option(envvar="TONEWIRE_DATA_DIR", help="Its `readers` folder holds the readers.")]
"""For the commands that need this one of ClickHouse's settings."""

_TYPES = {field.name: field.type for group in GROUPS for field in msgspec.structs.fields(group)}


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command one option for each field of each settings parameter that it has, and those of the log."""
    parameters = inspect.signature(command).parameters.values()
    groups = {parameter.name: parameter.annotation for parameter in parameters if parameter.annotation in GROUPS}

    @functools.wraps(command)
    def run(**given: Any) -> None:
        configure(_fill(LogSettings, given))
        command(**{name: _fill(group, given) for name, group in groups.items()}, **given)

    own = [p.replace(kind=p.KEYWORD_ONLY) for p in parameters if p.name not in groups]
    filled = (*groups.values(), LogSettings)
    added = [_option(group, field) for group in filled for field in msgspec.structs.fields(group)]
    run.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *added)}
    return run


def file_defaults() -> dict[str, object]:
    """The settings in files: those that `TONEWIRE_*_FILE` variables name, over those of `tonewire.toml`."""
    values = _toml_defaults()
    for name in _TYPES:
        if path := os.environ.get(variable := f"TONEWIRE_{name.upper()}_FILE"):
            values[name] = _from_file(name, path, variable)
    return values


def known_variables() -> set[str]:
    return {f"TONEWIRE_{name.upper()}{end}" for name in _TYPES for end in ("", "_FILE")} | {"TONEWIRE_CONFIG"}


def _toml_defaults() -> dict[str, object]:
    """From `tonewire.toml` of the current folder, or the file that `TONEWIRE_CONFIG` names."""
    named = os.environ.get("TONEWIRE_CONFIG")
    path = Path(named or "tonewire.toml")
    if not named and not path.exists():
        return {}
    try:
        written = msgspec.toml.decode(path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeDecodeError, msgspec.DecodeError) as error:
        raise TonewireError(f"{path}: {error}") from None
    values = {}
    for spelling, value in written.items():
        name, source = spelling.lower().replace("-", "_"), f"{path}: {spelling}"
        if name in _TYPES:
            values[name] = _checked(_as_list(value) if _takes_several(_TYPES[name]) else value, _TYPES[name], source)
        elif (name := name.removesuffix("_file")) in _TYPES:
            values[name] = _from_file(name, str(value), source)
        else:
            raise TonewireError(f"{path}: unknown setting {spelling!r}; the settings are {', '.join(_TYPES)}")
    return values


def _from_file(name: str, path: str, source: str) -> object:
    """Errors leave out the path, in case it is the secret itself."""
    try:
        text = Path(os.path.expanduser(path)).read_text(encoding="utf-8-sig").rstrip("\n")
    except (OSError, UnicodeDecodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
        raise TonewireError(f"{source}: cannot read the file ({cause})") from None
    if _takes_several(_TYPES[name]):
        return _listed(text, source)
    if not text:
        raise TonewireError(f"{source}: the file is empty")
    return _checked(text, _TYPES[name], source)


def _takes_several(kind: Any) -> bool:
    return bool(get_args(kind)[0] == list[str] | None)


def _as_list(value: object, lead: str = "") -> list[object]:
    """One value may stand without brackets, and a table stands for `name=value` pairs."""
    if isinstance(value, dict):
        return [pair for name, inner in value.items() for pair in _as_list(inner, f"{lead}.{name}".lstrip("."))]
    return [f"{lead}={each}" if lead else each for each in (value if isinstance(value, list) else [value])]


def _whole_lines(context: typer.Context, parameter: typer.CallbackParam, values: list[str] | None) -> list[str] | None:
    """A variable holds a JSON list, or one value a line. Typer would split it at every space."""
    source = context.get_parameter_source(parameter.name or "")
    if source is None or source.name != "ENVIRONMENT":
        return values
    return _listed(os.environ[str(parameter.envvar)], str(parameter.envvar))


def _listed(text: str, source: str) -> list[str]:
    try:
        return msgspec.json.decode(text, type=list[str])
    except msgspec.DecodeError:
        if text.startswith('["') and text.rstrip().endswith('"]'):
            raise TonewireError(f"{source} is not valid JSON; write each backslash twice") from None
        return [line for line in text.splitlines() if line.strip()]


def _option(group: type[msgspec.Struct], field: msgspec.structs.FieldInfo) -> inspect.Parameter:
    kind, meta = get_type_hints(group)[field.name], get_args(field.type)[1]
    option = typer.Option(
        help=meta.description,
        envvar=f"TONEWIRE_{field.name.upper()}",
        rich_help_panel=GROUPS[group],
        callback=_whole_lines if _takes_several(field.type) else None,
        show_default=field.default is not None,  # Or help would print a password from the settings file.
    )
    return inspect.Parameter(
        field.name, inspect.Parameter.KEYWORD_ONLY, default=field.default, annotation=Annotated[kind, option]
    )


def _fill(group: type[Group], given: dict[str, Any]) -> Group:
    fields = msgspec.structs.fields(group)
    return group(**{f.name: _checked(given.pop(f.name), f.type, "--" + f.name.replace("_", "-")) for f in fields})


def _checked(value: object, kind: Any, source: str) -> object:
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        raise TonewireError(f"{source}: {error}") from None
