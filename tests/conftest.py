import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from curate.base.paths import local_data

settings.register_profile(
    "quick", derandomize=True, max_examples=60, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    """Maps a path under CURATE_DATA to the file, and skips the test where it is absent."""
    return lambda relative: local_data(relative) or pytest.skip(f"CURATE_DATA has no {relative}")


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs `curate ARGS` in this process, in `tmp_path`; the result has `code`, `out` and `err`."""
    from curate.cli.main import main

    monkeypatch.chdir(tmp_path)

    def run(*args):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["curate", *map(str, args)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=stop.value.code or 0, out=out, err=err)

    return run


@pytest.fixture
def cli_process(tmp_path):
    """Like `cli`, in a process of its own, for pipes and for what a fresh interpreter imports."""

    def run(*args, **options):
        command = [sys.executable, "-m", "curate", *map(str, args)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600, **options)
        return SimpleNamespace(code=done.returncode, out=done.stdout, err=done.stderr)

    return run


@pytest.fixture
def saved(tiny, tmp_path):
    """Like the `tiny` of the test's own folder, but saves the model and returns where."""

    def save(*args, **options):
        model = tiny(*args, **options)
        model.network.save_pretrained(tmp_path / model.name)
        model.tokenizer.save_pretrained(tmp_path / model.name)
        return tmp_path / model.name

    return save


@pytest.fixture
def server():
    """A loopback web server for `files` (path to bytes) that honours ranges and logs `requests`."""
    state = SimpleNamespace(files={}, requests=[], cut_after=None)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            wanted = self.headers.get("Range")
            state.requests.append((self.path, wanted))
            if self.path not in state.files:
                self.send_error(404)
                return
            body = state.files[self.path][int(wanted[6:].split("-")[0]) if wanted else 0 :]
            self.send_response(206 if wanted else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: state.cut_after])

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.02,), daemon=True).start()
        state.url = f"http://127.0.0.1:{http.server_port}"
        yield state
        http.shutdown()
