"""The commands of `curate`, listed by task. A method's command is made only when it is called."""

from typing import Any

from typer.core import TyperCommand, TyperGroup

from curate.base.errors import CurateError
from curate.cli.commands.methods import method_command, method_summary
from curate.methods.method import BUILT_IN, is_method, method_names

_TASKS = {
    "Curate a corpus for a group": "dg rg sr run",
    "Look before you curate": "groups explain report grid",
    "Review or change a run": "diff apply undo placebo merge",
    "Get and clean a corpus": "fetch convert dedup decontaminate sample",
    "Train and measure models": "detector audit train-and-audit study",
    "Repair a trained model": "steer prune atlas",
}


class WholeSummaries(TyperGroup):
    """Left alone, Typer cuts a command's summary short to fit the line."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        sections = self.sections()
        width = max(len(name) for summaries in sections.values() for name in summaries)
        for title, summaries in sections.items():
            if summaries:
                with formatter.section(title):
                    formatter.write_dl([(name.ljust(width), summary) for name, summary in summaries.items()])

    def sections(self) -> dict[str, dict[str, str]]:
        return {"Commands": {name: self.summary(name) for name in self.commands}}

    def summary(self, name: str) -> str:
        return " ".join((self.commands[name].help or "").partition("\n\n")[0].split())


class Menu(WholeSummaries):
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
        left = {name: self.summary(name) for name in self.commands}
        sections = {task: {name: left.pop(name) for name in names.split()} for task, names in _TASKS.items()}
        plugins = {name: _plugin_summary(name) for name in method_names() if name not in self.commands}
        return sections | {"Other commands": left, "Methods from plug-ins": plugins}


def _plugin_summary(name: str) -> str:
    try:
        return method_summary(name)
    except CurateError as error:
        return str(error)
