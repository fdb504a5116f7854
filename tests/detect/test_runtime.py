import subprocess
import sys


def test_the_gpu_folder_wins_over_site_packages_and_hides_nothing_else(tmp_path):
    (tmp_path / "onnxruntime").mkdir()
    (tmp_path / "onnxruntime/__init__.py").write_text("import numpy\nfrom onnxruntime.build import NAME")
    (tmp_path / "onnxruntime/build.py").write_text("NAME = 'gpu'")
    (tmp_path / "numpy.py").write_text("raise ImportError")
    script = (
        "import sys; from curate.detect.neural import runtime as own; own.GPU_FOLDER = sys.argv[1]\n"
        "print(getattr(own.onnx_runtime(), 'NAME', 'cpu'))"
    )
    found = [
        subprocess.check_output([sys.executable, "-c", script, folder])
        for folder in (tmp_path, tmp_path / "no")
    ]
    assert [name.strip() for name in found] == [b"gpu", b"cpu"]
