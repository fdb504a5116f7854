import subprocess
import sys

import pyarrow.parquet as pq

from curate.base.paths import shipped


def modules_after(code, folder):
    script = f"import sys\nfrom curate.cli.app import app\n{code}\nprint(*sys.modules, file=sys.stderr)"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, cwd=folder, check=True
    )
    return set(done.stderr.split())


def test_help_imports_nothing_heavy(tmp_path):
    assert not modules_after("app(['--help'], standalone_mode=False)", tmp_path) & {
        "numpy",
        "pyarrow",
        "requests",
    }


def test_the_demo_drops_sentences_without_torch(tmp_path):
    arguments = ["dg", "--group", "muslim", str(shipped("corpora") / "sample.jsonl")]
    loaded = modules_after(f"app({arguments}, standalone_mode=False)", tmp_path)
    assert "onnxruntime" in loaded
    assert not loaded & {"torch", "transformers", "sklearn", "pandas"}
    assert pq.read_table(tmp_path / "sample.dg-muslim/edits").num_rows > 0
