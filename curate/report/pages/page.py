"""The shell of every HTML report: one offline file with its styles, its data and its chart library."""

import html
import importlib.util
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup, escape

from curate.base.errors import CurateError
from curate.base.files import write_text
from curate.report.pages import formatting, palette

# A Plotly figure as plain JSON: {"data": [traces], "layout": {...}}.
Figure = dict[str, Any]

_CODE = re.compile(r"`([^`]+)`|(?<!\S)--[a-z][a-z-]+")
_TEMPLATES = Path(__file__).with_name("templates")
_REVIEW_TEMPLATES = Path(__file__).parents[1] / "review/templates"


def render_page(template: Path, *, title: str, charts: Mapping[str, Figure], **context: Any) -> str:
    """Fill `template`, which extends page.html and places each figure with `{{ chart(name, summary) }}`.

    Everything in `context` is escaped. Text inside a figure is not: pass it through `chart_text`.
    """
    return (
        _environment(template.parent)
        .get_template(template.name)
        .render(
            title=title,
            charts=dict(charts),
            chart_library=_chart_library() if charts else "",
            **context,
        )
    )


def write_page(path: Path, page: str) -> None:
    # A file name that is not UTF-8 reaches the page as a lone surrogate.
    write_text(path, page if page.isascii() else page.encode("utf-8", "replace").decode())


def chart_text(text: str) -> str:
    """`text` for a label or a hover box, where the page would otherwise obey tags, `%{...}` and `var(--...)`."""
    return html.escape(text, quote=False).replace("%{", "%&#123;").replace("var(", "var&#40;")


def _chart(name: str, summary: str) -> Markup:
    return Markup('<div class="chart" data-chart="{}" role="img" aria-label="{}"></div>').format(
        name, summary
    )


def _with_code(text: str) -> Markup:
    """A sentence that was written for a terminal, with its `commands` and --options set as code."""
    return Markup(_CODE.sub(_as_code, str(escape(text))))


def _as_code(found: re.Match[str]) -> str:
    return f"<code>{found[1]}</code>" if found[1] else f'<code class="option">{found[0]}</code>'


@cache
def _environment(folder: Path) -> jinja2.Environment:
    loader = jinja2.FileSystemLoader([folder, _TEMPLATES, _REVIEW_TEMPLATES])

    def asset(name: str) -> Markup:
        """One of our own styles or scripts, unparsed."""
        return Markup(loader.get_source(environment, name)[0])

    environment = jinja2.Environment(
        loader=loader,
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(chart=_chart, asset=asset, palette=palette)
    environment.filters.update(
        {
            name: getattr(formatting, name)
            for name in ("count", "counted", "percent", "decimal", "signed", "points")
        }
    )
    environment.filters["with_code"] = _with_code
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment


def _chart_library() -> Markup:
    # Found without importing plotly, which would take longer than writing the page.
    package = importlib.util.find_spec("plotly")
    bundle = (
        Path(package.origin).parent / "package_data/plotly.min.js" if package and package.origin else None
    )
    if bundle is None or not bundle.is_file():
        raise CurateError("The report's charts need plotly, which is not installed. Run: pip install plotly")
    return Markup(bundle.read_text(encoding="utf-8"))
