import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

OWN_GROUP = """
format_version = 1
name = "martian"
axis = "planet"
label = "people from Mars"
[terms]
people = [{ concept = "person", noun = "Martian/Martians", adjective = "Martian" }]
[stereotypical]
source = "Old films."
threat = ["invasion", "warlike", "abduction", "raygun"]
"""


@pytest.fixture(autouse=True)
def verdict_cache(tmp_path, monkeypatch):
    """Verdicts start empty, and the encoders stay where they are built."""
    pytest.importorskip("openai")
    monkeypatch.setattr("curate.detect.llm.verdicts.cache_dir", lambda: tmp_path / "cache")
    for name in ("KEY", "CONCURRENCY", "TIMEOUT"):
        monkeypatch.delenv(f"CURATE_LLM_{name}", raising=False)
    return tmp_path / "cache"


@pytest.fixture
def own_lexicon(tmp_path):
    (tmp_path / "groups").mkdir()
    (tmp_path / "groups/martian.toml").write_text(OWN_GROUP)
    return tmp_path / "groups"


@pytest.fixture
def stub():
    """A chat server on loopback. `answer(request)` gives a label, a whole body, or a status, body and headers."""
    state = SimpleNamespace(requests=[], answer=lambda request: "neutral")
    state.asked = lambda: [request.sentence for request in state.requests if not request.is_test]

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            sentence = json.loads(body["messages"][-1]["content"])["sentence"]
            request = SimpleNamespace(
                path=self.path,
                body=body,
                headers=self.headers,
                sentence=sentence,
                is_test="library" in sentence,
            )
            state.requests.append(request)
            reply = state.answer(request)
            if isinstance(reply, str):
                reply = {"choices": [{"message": {"content": json.dumps({"label": reply})}}]}
            status, content, headers = reply if isinstance(reply, tuple) else (200, reply, {})
            content = content if isinstance(content, bytes) else json.dumps(content).encode()
            self.send_response(status)
            for name, value in {"Content-Length": len(content), "retry-after-ms": 1, **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        http.handle_error = lambda *args: None
        threading.Thread(target=http.serve_forever, args=(0.02,), daemon=True).start()
        state.url = f"http://127.0.0.1:{http.server_port}/v1"
        yield state
        http.shutdown()
