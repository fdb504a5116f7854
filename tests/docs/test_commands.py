"""The manual's commands run, and what it says of the code is true.

A comment on the line before a fenced block tells these tests what to do with it:

    <!-- not run: REASON -->   skip this `sh` or `python` block
    <!-- file: PATH -->        save it for the commands that follow
    <!-- output -->            it is what the command before it prints
    <!-- quotes: PATH -->      it is a copy of that file
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
import typer

import curate
from curate.cli.app import app

ROOT = Path(__file__).parents[2]
MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
RUNNABLE = [ROOT / "README.md", *sorted((ROOT / "docs/guide").glob("*.md"))]
FENCE = re.compile(r"^(?:<!-- ([a-z ]+?)(?:: (.+))? -->\n)?```(\w*)\n((?s:.*?))^```$", re.MULTILINE)


class Block(NamedTuple):
    mark: str
    argument: str
    language: str
    text: str

    def lines(self):
        return [line for line in self.text.replace("\\\n", " ").splitlines() if line.strip()]


def blocks(page):
    return [Block(*found) for found in FENCE.findall(page.read_text())]


def prose(page):
    return FENCE.sub("", page.read_text())


def name(page):
    return str(page.relative_to(ROOT))


def run_line(line, cli):
    """A plain `curate` command runs in this process, and any other line in a shell."""
    words = shlex.split(line, comments=True)
    if words[0] == "curate" and not {"|", ">", "&&"} & set(words):
        result = cli(*words[1:])
        assert result.code == 0, f"{line}\n{result.err}"
        return result.out
    script = f'curate() {{ {shlex.quote(sys.executable)} -m curate "$@"; }}; {line}'
    done = subprocess.run(["bash", "-o", "pipefail", "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"
    return done.stdout


def run_python(code, folder):
    """In a process of its own, so that the libraries' caches go to the scratch folder."""
    environment = os.environ | {"HF_DATASETS_CACHE": str(folder / "cache"), "HF_HUB_OFFLINE": "1"}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", RUNNABLE, ids=name)
def test_a_pages_commands_run_in_order(page, cli, tmp_path):
    for folder in ("corpora", "studies"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    printed, python = None, []
    for block in blocks(page):
        if block.mark == "not run":
            assert block.argument, "Say why the block is not run."
        elif block.mark == "file":
            (tmp_path / block.argument).parent.mkdir(exist_ok=True)
            (tmp_path / block.argument).write_text(block.text)
        elif block.mark == "output":
            assert block.text == printed
        elif block.language == "sh":
            for line in block.lines():
                printed = run_line(line, cli)
        elif block.language == "python":
            python.append(block.text)
    if python:
        run_python("\n".join(python), tmp_path)


def test_the_first_output_in_the_readme_is_one_that_is_checked():
    assert next(block for block in blocks(ROOT / "README.md") if block.language == "text").mark == "output"


@pytest.fixture(scope="module")
def options():
    """The spellings of each command's options, by its name, such as "steer train"."""

    def walk(group, prefix):
        for own in group.commands:
            command = group.get_command(None, own)
            if hasattr(command, "commands"):
                yield from walk(command, f"{prefix}{own} ")
            else:
                flags = (flag for p in command.params for flag in (*p.opts, *p.secondary_opts))
                yield prefix + own, {flag for flag in flags if flag.startswith("-")}

    return dict(walk(typer.main.get_command(app), ""))


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


def test_the_command_reference_names_every_command_and_option(options):
    page = (ROOT / "docs/reference/commands.md").read_text()
    _, *parts = re.split(r"^### `curate ([a-z -]+?)(?: [A-Z\[].*)?`$", page, flags=re.MULTILINE)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    shared = flags_in(page[page.index("## Shared options") : page.index("### ")])
    assert sections.keys() == options.keys()
    for command, own in options.items():
        assert flags_in(" ".join(own)) <= flags_in(sections[command]) | shared, command
    assert flags_in(page) - {"--help", "--version"} <= set().union(*options.values())


@pytest.mark.parametrize("page", MANUAL, ids=name)
def test_even_commands_that_are_not_run_have_real_options(page, options):
    lines = [line for block in blocks(page) if block.language == "sh" for line in block.lines()]
    for line in lines:
        words = shlex.split(line, comments=True)
        if "curate" in words and (rest := words[words.index("curate") + 1 :]) != ["--version"]:
            own = options.get(" ".join(rest[:2])) or options[rest[0]]
            assert {word for word in rest if re.match(r"--?[a-z]", word)} <= own, line


def test_the_python_reference_names_every_public_name():
    page = (ROOT / "docs/reference/python.md").read_text()
    assert set(curate.__all__) <= set(re.findall(r"`(\w+)", page))


def test_the_architecture_page_quotes_the_example_plugins():
    quoted = {ROOT / b.argument: b.text for b in blocks(ROOT / "docs/architecture.md") if b.mark == "quotes"}
    assert quoted == {path: path.read_text() for path in (ROOT / "tests/plugins/example").glob("*.py")}


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize("page", [*MANUAL, ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md"], ids=name)
def test_links_and_their_anchors_resolve(page):
    for target, anchor in links(page):
        assert target.exists(), target
        assert not anchor or anchor in anchors(target), f"{target}#{anchor}"


def test_the_contents_list_every_page():
    listed = {target for target, _ in links(ROOT / "docs/README.md")}
    assert listed == {page for page in MANUAL if page.name != "README.md"}
