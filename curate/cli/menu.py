"""The commands of `curate`, listed by task. A method's command is made only when it is called."""

from typing import Any

from typer.core import TyperCommand

from curate.base.errors import CurateError
from curate.cli.command import Group
from curate.cli.commands.methods import method_command, method_summary
from curate.methods.method import BUILT_IN, is_method, method_names

_TASKS = {
    "Curate a corpus for a group": "dg balance rg sr run",
    "Look before you curate": "groups explain report grid annotate",
    "Review or change a run": "diff apply undo placebo merge",
    "Get and clean a corpus": "fetch convert dedup decontaminate sample",
    "Train and measure": "detector audit forecast train-and-audit study",
    "Repair a model that is already trained": "steer prune atlas",
}


class Menu(Group):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._written_by_hand = set(self.commands)
        # Stand-ins for the list, and for suggestions after a typing mistake.
        for name in BUILT_IN:
            self.commands.setdefault(name, TyperCommand(name, help=method_summary(name)))

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in self._written_by_hand and is_method(cmd_name):
            return method_command(cmd_name)
        return super().get_command(ctx, cmd_name)

    def sections(self) -> dict[str, dict[str, str]]:
        left = super().sections()["Commands"]
        sections = {task: {name: left.pop(name) for name in names.split()} for task, names in _TASKS.items()}
        plugins = {name: _plugin_summary(name) for name in method_names() if name not in self.commands}
        return sections | {"Other commands": left, "Methods from plug-ins": plugins}


def _plugin_summary(name: str) -> str:
    try:
        return method_summary(name)
    except CurateError as error:
        return str(error)
