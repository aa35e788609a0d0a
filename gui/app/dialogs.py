"""Questions, messages and errors. Their text is always plain, since it quotes IDs and paths."""

import traceback
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QInputDialog, QMessageBox, QWidget

from backvalley.core.model.errors import BackvalleyError
from backvalley.core.model.privacy import HIDDEN

from . import folders
from .state import window_gate
from .theme import apply_theme

_LAST_FOLDER = "last_folder"
# Holds messages that have no parent window, until they are closed.
_open_messages: list[QMessageBox] = []


def tell(headline: str, detail: str = "", *, warning: bool = True) -> None:
    """A message that does not hold up its caller. One that is already showing is not repeated."""
    if any(box.text() == _joined(headline, detail) for box in _open_messages):
        return
    box = _box(None, headline, detail)
    box.setIcon(QMessageBox.Icon.Warning if warning else QMessageBox.Icon.Information)
    box.setWindowModality(Qt.WindowModality.ApplicationModal)
    _open_messages.append(box)
    box.finished.connect(lambda: _open_messages.remove(box))
    box.show()


def choose(parent: QWidget, headline: str, detail: str, answers: Sequence[str]) -> str | None:
    """The answer picked, of which the first is the default, or None for Cancel."""
    box = _box(parent, headline, detail)
    buttons = {
        box.addButton(answer, QMessageBox.ButtonRole.AcceptRole): answer for answer in answers
    }
    box.setDefaultButton(next(iter(buttons)))
    box.setEscapeButton(box.addButton(QMessageBox.StandardButton.Cancel))
    box.exec()
    picked = next(
        (answer for button, answer in buttons.items() if button is box.clickedButton()), None
    )
    box.deleteLater()
    return picked


def ask_text(parent: QWidget, title: str, question: str) -> str | None:
    """None for Cancel."""
    prompt = QInputDialog(parent)
    apply_theme(prompt)
    prompt.setWindowTitle(title)
    prompt.setLabelText(question)
    answer = prompt.textValue() if prompt.exec() else None
    prompt.deleteLater()
    return answer


def ask_save_path(parent: QWidget, title: str, name: str, kinds: dict[str, str]) -> Path | None:
    """`kinds` maps an ending, such as ".pdf", to its description. The answer has one of them."""
    filters = {f"{label} (*{suffix})": suffix for suffix, label in kinds.items()}
    start = _last_folder() / "".join("_" if letter in '<>:"/\\|?*' else letter for letter in name)
    text, chosen = QFileDialog.getSaveFileName(parent, title, str(start), ";;".join(filters))
    if not text:
        return None
    path = Path(text)
    if path.suffix.lower() not in kinds:
        path = path.with_name(path.name + filters.get(chosen, next(iter(kinds))))
        # The file dialog asked about another name.
        if path.exists() and not choose(parent, "Replace the file?", path.name, ["Replace"]):
            return None
    return _remembered(path)


def ask_open_paths(parent: QWidget, title: str, filters: str = "") -> list[Path]:
    texts, _ = QFileDialog.getOpenFileNames(parent, title, str(_last_folder()), filters)
    paths = [Path(text) for text in texts]
    if paths:
        _remembered(paths[-1])
    return paths


def ask_open_path(parent: QWidget, title: str, filters: str = "") -> Path | None:
    text, _ = QFileDialog.getOpenFileName(parent, title, str(_last_folder()), filters)
    return _remembered(Path(text)) if text else None


def ask_folder(parent: QWidget, title: str) -> Path | None:
    text = QFileDialog.getExistingDirectory(parent, title, str(_last_folder()))
    return _remembered(Path(text)) if text else None


def _box(parent: QWidget | None, headline: str, detail: str) -> QMessageBox:
    box = QMessageBox(parent)
    apply_theme(box)
    box.setWindowTitle(QApplication.applicationName())
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(_joined(headline, detail))
    return box


def _joined(headline: str, detail: str) -> str:
    return window_gate().message(f"{headline}\n\n{detail}".strip())


def _last_folder() -> Path:
    return Path(str(folders.preferences().value(_LAST_FOLDER, str(Path.home()))))


def _remembered(path: Path) -> Path:
    folders.preferences().setValue(_LAST_FOLDER, str(path.parent))
    return path


def show_error(error: BaseException) -> None:
    if isinstance(error, BackvalleyError):
        place = window_gate().text(str(error.file or ""))
        tell(error.cause, "\n\n".join(filter(None, (error.cure, place))))
        return
    log = folders.logs() / "errors.log"
    where = "The log could not be written."
    with suppress(OSError):
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("a", encoding="utf-8") as file:
            file.write(log_entry(error))
        where = f"A log with no patient data is in {log}."
    tell(
        "Something unexpected went wrong. Your study is unchanged: save it to be safe.",
        f"{type(error).__name__}: {window_gate().text(str(error), HIDDEN)}\n\n{where}",
    )


def explanation(error: BaseException) -> str:
    """What stands in place of a drawing or text that failed. A bug is also reported."""
    if isinstance(error, BackvalleyError):
        gate = window_gate()
        return gate.message(gate.text(str(error), f"{error.cause} {error.cure}"))
    show_error(error)
    return "This could not be shown."


def log_entry(error: BaseException) -> str:
    """Where it failed, and nothing else: an error's text may quote an ID, a value or a path."""
    lines = [f"{datetime.now():%Y-%m-%d %H:%M:%S} backvalley {version('backvalley')}"]
    for frame in traceback.extract_tb(error.__traceback__):
        module = Path(*Path(frame.filename).parts[-2:])
        lines.append(f"  {module}:{frame.lineno} in {frame.name}: {frame.line}")
    return "\n".join([*lines, type(error).__name__, "", ""])
