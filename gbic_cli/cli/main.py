"""The `gbic` command."""

import gc
import io
import sys
from importlib import import_module
from typing import Annotated

import typer

from gbic_cli import __version__
from gbic_cli.cli import options, terminal
from gbic_cli.model.errors import BAD_PATH, GbicError, InputError, is_out_of_memory, os_message

# The help's panels, with their commands by the module of `cli` that defines them.
PANELS = {
    "Make datasets": {
        "generate": ["init", "specs", "generate", "validate", "plan", "lock"],
        "edit": ["edit"],
        "verify": ["verify"],
    },
    "Find and judge biclusters": {
        "run": ["run"],
        "mine": ["prepare", "mine", "extend", "filter"],
        "score": ["score", "measure", "enrich"],
    },
    "Show and imitate": {"plot": ["plot", "report"], "write": ["table", "methods"], "fit": ["fit"]},
}

INTERRUPTED = 130  # The shell's exit status after Ctrl-C.
OUT_OF_MEMORY = (
    "gbic ran out of memory. Give it more, as with SLURM's --mem or Docker's --memory, "
    "or use a smaller matrix or a lower -j. Finished files are kept"
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"gbic {__version__}")
        raise typer.Exit


def root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
    quiet: options.Quiet = False,
) -> None:
    """Generate matrices with planted biclusters, run algorithms on them, and score and draw what they find."""
    terminal.quiet = quiet


def app_for(*wanted: str) -> typer.Typer:
    """Build the command line. If a command is `wanted`, the others are left out, since loading them all takes time."""
    app = typer.Typer(callback=root, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode="markdown")
    every = [(panel, module, name) for panel in PANELS for module, names in PANELS[panel].items() for name in names]
    for panel, module, name in [each for each in every if each[-1] in wanted] or every:
        command = getattr(import_module(f"gbic_cli.cli.{module}"), name)
        app.command(name, rich_help_panel=panel)(options.with_shared_options(command))
    return app


def program() -> None:
    """Run `main` as a process of its own."""
    # Looking for reference cycles, above all on exit, would take a tenth of a short run.
    gc.set_threshold(20_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
        if not sys.stdout.isatty():  # Windows would write a file in its local code page, which gbic does not read.
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    try:
        main()
    finally:
        gc.freeze()


def main() -> None:
    """Run the command line, and turn each expected failure into a message and an exit status."""
    terminal.quiet = False
    try:
        app_for(*sys.argv[1:2])(prog_name="gbic")
    except SystemExit as stop:
        if stop.code == INTERRUPTED:
            terminal.complain("Interrupted. Finished files are kept; run the command again to go on.")
        raise
    except GbicError as error:
        terminal.complain(f"error: {error.with_flags or error}")
        sys.exit(error.exit_status)
    except Exception as error:
        if is_out_of_memory(error):
            terminal.complain(f"error: {OUT_OF_MEMORY}")
            sys.exit(GbicError.exit_status)
        if not isinstance(error, OSError):
            raise
        terminal.complain(f"error: {os_message(error)}")
        sys.exit((InputError if isinstance(error, BAD_PATH) else GbicError).exit_status)
