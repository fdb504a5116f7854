"""audit.html."""

from curate.report import audit_wording as wording
from curate.report.audit_forest import forest_plot, level_plot
from curate.report.audit_wording import Section
from curate.report.page import Figure, render_page


def audit_page(audit: Section) -> str:
    """The page for the content of an audit.json."""
    comparison = audit.get("comparison")
    changes = comparison["benchmarks"] if comparison else {}
    charts: dict[str, Figure] = {}
    for name, benchmark in audit["benchmarks"].items():
        source, plot = (changes[name], forest_plot) if name in changes else (benchmark, level_plot)
        for family in ("groups", "domains", "targets"):
            if source[family]:
                charts[f"{name}-{family}"] = plot(source[family])
    return render_page(
        "audit.html",
        title=f"Audit of {audit['model']}",
        charts=charts,
        audit=audit,
        comparison=comparison,
        changes=changes,
        wording=wording,
    )
