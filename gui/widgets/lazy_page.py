"""A page of a tab widget, whose content is built when it is first needed."""

from collections.abc import Callable
from functools import cached_property
from typing import Generic, TypeVar

from PySide6.QtWidgets import QWidget

from .basics import column

Content = TypeVar("Content", bound=QWidget)


class LazyPage(QWidget, Generic[Content]):
    def __init__(self, build: Callable[[], Content]) -> None:
        super().__init__()
        self._build = build
        self._layout = column()
        self.setLayout(self._layout)

    @cached_property
    def content(self) -> Content:
        made = self._build()
        self._layout.addWidget(made)
        # A layout shows it only in a later turn, and what cannot be seen is not drawn.
        made.show()
        return made
