"""The form's parts: a field's line, the heatmap, and the dialogs. None of them reads a text as markup."""

import asyncio
import signal
import sys
from collections.abc import Sequence
from typing import ClassVar

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.events import Key
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input, OptionList, Static

from gbic_cli.editor.fields import Field
from gbic_cli.editor.heatmap import Sample
from gbic_cli.model.text import printable


def plain(*lines: str) -> Text:
    """Return lines as text that is shown as it is, without markup or control characters."""
    return Text("\n".join(printable(part) for line in lines for part in line.split("\n")))


class TextBox(Input):
    """An Input that takes keys in their order. Textual's own lets letters that come in a burst overtake Backspace."""

    async def on_key(self, event: Key) -> None:
        for binding in Binding.make_bindings(Input.BINDINGS):
            if binding.key == event.key and binding.action != "copy":  # Ctrl+C must go on to say how to quit.
                event.stop()
                event.prevent_default()
                await self.run_action(binding.action)


class Row(Vertical):
    """A field's label and text, with its faults below."""

    def __init__(self, field: Field) -> None:
        super().__init__()
        self.field = field
        self.input = None if field.kind == "heading" else TextBox(compact=True)
        self.fault = Static(classes="fault")
        self.taken = ""  # The text that the draft knows of. The user may have typed more since.
        self._label = Static(plain(field.label), classes="label" if self.input else "label heading")
        self._note = Static(plain(field.text), classes="note")
        self.show(field, field.text)
        self.show_faults([])

    def compose(self) -> ComposeResult:
        with Horizontal():
            yield self._label
            yield self.input or self._note
            yield Static("▾" if self.field.choices else "", classes="mark")
        yield self.fault

    def show(self, field: Field, text: str | None) -> None:
        """Show the field as it now is. With None, its text stays."""
        if field != self.field:
            self._label.update(plain(field.label))
            self._note.update(plain(field.text))
        self.field = field
        if self.input:
            self.input.placeholder = field.default
            if text is not None and self.taken == self.input.value != text:
                with self.input.prevent(Input.Changed):
                    self.input.value = self.taken = text

    def show_faults(self, messages: Sequence[str]) -> None:
        if messages or self.fault.display:
            self.fault.update(plain(*messages))
            self.fault.display = bool(messages)


class Heatmap(Widget):
    """A sample of cells that fills the room that it has."""

    sample: Sample | None = None

    def render(self) -> Text:
        return self.sample.drawn(*self.content_size) if self.sample else Text()


class Dialog(ModalScreen[str | None]):
    """Asks for one of some choices, or else for a text. Escape answers None."""

    BINDINGS: ClassVar[list[BindingType]] = [("escape", "dismiss", "Back")]

    def __init__(self, question: str, choices: Sequence[str] = (), text: str = "") -> None:
        super().__init__()
        self._question, self._choices, self._text = question, list(choices), text

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_subtitle = "Enter accepts, Esc goes back"
            yield Static(plain(self._question))
            if self._choices:
                yield (options := OptionList(*map(plain, self._choices), compact=True))
                options.highlighted = self._choices.index(self._text) if self._text in self._choices else 0
            else:
                yield TextBox(self._text, compact=True)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self._choices[event.option_index])

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(event.value.strip() or None)


class Generating(ModalScreen[None]):
    """Runs the command that generates, and shows what it prints. Leaving stops it as Ctrl-C would."""

    BINDINGS: ClassVar[list[BindingType]] = [("escape", "dismiss", "Back")]

    def __init__(self, command: Sequence[str]) -> None:
        super().__init__()
        self._command = command
        self._printed = Static(id="printed")
        self._box = VerticalScroll(self._printed, classes="dialog")

    def compose(self) -> ComposeResult:
        self._box.border_title, self._box.border_subtitle = "Generating…", "Esc stops"
        yield self._box

    def on_mount(self) -> None:
        self._run()

    @work
    async def _run(self) -> None:
        pipes = asyncio.subprocess
        process = await asyncio.create_subprocess_exec(
            *self._command, stdin=pipes.DEVNULL, stdout=pipes.PIPE, stderr=pipes.STDOUT
        )
        assert process.stdout
        printed = b""
        try:
            while more := await process.stdout.read(2**16):
                printed += more
                self._printed.update(plain(printed.decode(errors="replace").rstrip()))
                self._box.scroll_end(animate=False)
            self._box.border_title = "Failed" if await process.wait() else "Done"
            self._box.border_subtitle = "Esc goes back"
        finally:
            if process.returncode is None:
                # Windows cannot send Ctrl-C to one process alone.
                process.send_signal(signal.SIGTERM if sys.platform == "win32" else signal.SIGINT)
                await process.communicate()
