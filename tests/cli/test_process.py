"""Repeated options, the C locale, Ctrl-C, and an output that can't be written."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from curate.base.errors import CurateError
from curate.cli.app import app

CURATE = [sys.executable, "-m", "curate"]


def leaves(command):
    children = [command.get_command(None, name) for name in getattr(command, "commands", ())]
    return [leaf for child in children for leaf in leaves(child)] if children else [command]


def test_no_option_of_any_command_takes_two_values_in_silence():
    tried = 0
    for command in leaves(typer.main.get_command(app)):
        for option in command.params:
            if option.param_type_name == "option" and not (option.multiple or option.is_flag):
                # Resilient, so that missing arguments and values of the wrong type pass.
                with pytest.raises(CurateError, match="takes one value, and was given '1' and '2'"):
                    arguments = [option.opts[0], "1", option.opts[-1], "2"]
                    command.make_context(command.name, arguments, resilient_parsing=True)
                tried += 1
    assert tried > 200


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            "convert in.jsonl -oa.jsonl --output=b.jsonl",
            "--output takes one value, and was given 'a.jsonl' and",
        ),
        ("rg -g male --format csv in.jsonl --format jsonl", "--format takes one value"),
        (
            "audit gpt2 --intersentence --no-intersentence",
            "--intersentence and --no-intersentence contradict",
        ),
    ],
)
def test_a_conflict_is_one_line_and_nothing_is_written(cli, tmp_path, arguments, message):
    done = cli(*arguments.split())
    assert (done.code, done.err.count("\n"), list(tmp_path.iterdir())) == (1, 1, [])
    assert message in done.err


def test_the_same_value_twice_is_no_conflict(cli, tmp_path):
    (tmp_path / "in.jsonl").write_text('{"text": "Rain fell."}\n')
    assert cli("convert", "in.jsonl", "-o", "out.jsonl", "-o", "out.jsonl").code == 0
    assert "Rain fell." in (tmp_path / "out.jsonl").read_text()


def test_the_c_locale_takes_accents_in_paths_text_and_output(cli_process, tmp_path):
    (tmp_path / "café.jsonl").write_text('{"text": "She ran the café. Zoë’s tea."}\n', encoding="utf-8")
    ascii_only = {"env": os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}}
    done = cli_process("rg", "--group", "female", "café.jsonl", "-o", "résumé", "--workers", 2, **ascii_only)
    assert done.code == 0 and "résumé" in done.out, done.err
    assert "She ran the café." in cli_process("diff", "résumé", **ascii_only).out
    restored = cli_process("undo", "résumé", "-o", "-", **ascii_only).out
    assert json.loads(restored)["text"] == "She ran the café. Zoë’s tea."


def test_an_output_that_lacks_a_character_spells_it(cli_process):
    done = cli_process(
        "explain", "-g", "female", "She saw 東京.", env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )
    assert done.code == 0 and "\\u6771" in done.out, done.err


@pytest.mark.parametrize(
    "interrupt",
    [
        "signal.raise_signal(signal.SIGINT)",
        "type('Made', (), {'field': type('Field', (), {'__set_name__': ctrl_c})()})",
        "type('Gone', (), {'__del__': ctrl_c})(); [time.sleep(0.01) for _ in range(3000)]",
    ],
    ids=["plainly", "turned-into-another-error", "in-a-finaliser"],
)
def test_ctrl_c_during_imports_exits_quietly(interrupt):
    script = f"""
import runpy, signal, sys, time
signal.signal(signal.SIGINT, signal.default_int_handler)
def ctrl_c(*_): signal.raise_signal(signal.SIGINT)
class Finder:
    def find_spec(self, name, *_):
        if name == "typer": {interrupt}
sys.meta_path.insert(0, Finder())
runpy.run_module("curate", run_name="__main__")
"""
    done = subprocess.run([sys.executable, "-c", script, "groups"], capture_output=True, timeout=25)
    assert (done.returncode, done.stdout, done.stderr) == (130, b"", b"")


WRITERS = ["--version", "--help", "groups", "convert in.jsonl -o -", "rg -g female in.jsonl -o -"]


def written_to(target, arguments, folder):
    (folder / "in.jsonl").write_text('{"text": "Rain fell. She won."}\n')
    return subprocess.run(
        CURATE + arguments.split(), stdout=target, stderr=subprocess.PIPE, cwd=folder, encoding="utf-8"
    )


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("arguments", WRITERS)
def test_a_full_output_is_named(tmp_path, arguments):
    with open("/dev/full", "wb") as full:
        done = written_to(full, arguments, tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert done.stderr.startswith("Standard output can't be written (No space left on device).")


@pytest.mark.parametrize("arguments", WRITERS)
def test_a_closed_pipe_is_quiet(tmp_path, arguments):
    reader, writer = os.pipe()
    os.close(reader)
    done = written_to(writer, arguments, tmp_path)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, "")
