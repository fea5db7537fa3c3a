"""Commands that do a job of their own, and also have other commands under them."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import typer


def unless_followed(command: Callable[..., None]) -> Callable[..., None]:
    """An option before the second command would be lost, so it is refused."""

    @functools.wraps(command)
    def run(context: typer.Context, **given: Any) -> None:
        if not context.invoked_subcommand:
            command(**given)
        elif any(getattr(context.get_parameter_source(name), "name", "") == "COMMANDLINE" for name in given):
            raise typer.BadParameter(f"put the options after `{context.invoked_subcommand}`")

    context = inspect.Parameter("context", inspect.Parameter.KEYWORD_ONLY, annotation=typer.Context)
    run.__signature__ = inspect.Signature([context, *inspect.signature(command).parameters.values()])  # type: ignore[attr-defined]
    run.__annotations__ = command.__annotations__ | {"context": typer.Context}
    return run
