import typer

from curate.cli.app import app


def every(command):
    children = [command.get_command(None, name) for name in getattr(command, "commands", ())]
    return [command, *(own for child in children for own in every(child))]


def test_each_command_is_listed_under_a_task_with_a_whole_summary_on_one_line(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    out = cli("--help").out
    lines = {line.split()[0]: line for line in out.splitlines() if line.strip()}
    assert "Other commands" not in out
    for name in typer.main.get_command(app).commands:
        assert lines[name].endswith(".") and not lines[name].endswith("..."), lines[name]


def test_every_option_and_argument_is_explained():
    for command in every(typer.main.get_command(app)):
        for param in command.params:
            assert param.help and not param.help.startswith("[default"), (command.name, param.name)
            assert param.metavar or param.param_type_name == "option", (command.name, param.name)


def test_a_mistyped_method_gets_a_suggestion(cli):
    assert "Did you mean 'dedup'" in cli("dedupe").err
