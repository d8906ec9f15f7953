"""A model hub on the loopback interface, which serves folders by name."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMIT = "2" * 40


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        folders, path = self.server.folders, self.path.partition("?")[0].strip("/")
        self.server.asked.append(path)
        name = "/".join(path.removeprefix("api/models/").split("/")[:2])
        folder, headers = folders.get(name, 404), {}
        if isinstance(folder, int):
            status, body = folder, b""
            headers = {"X-Error-Code": "RepoNotFound" if folder == 404 else "", "Retry-After": "0"}
            headers["RateLimit"] = '"api";r=0;t=0'
        elif path.startswith("api/"):
            files = [each.name for each in folder.iterdir()]
            listed = [{"type": "file", "path": each, "size": 1, "oid": COMMIT} for each in files]
            facts = {"id": name, "sha": COMMIT, "siblings": [{"rfilename": each} for each in files]}
            status = 404 if "chat_templates" in path else 200
            body = json.dumps(listed if "/tree/" in path and status == 200 else facts).encode()
            headers = {"X-Error-Code": "EntryNotFound"} if status == 404 else {}
        elif (file := folder / path.split("/", 4)[4]).is_file():
            status, body = 200, file.read_bytes()
            headers = {"ETag": f'"{hashlib.sha1(body).hexdigest()}"'}
        else:
            status, body, headers = 404, b"", {"X-Error-Code": "EntryNotFound"}
        self.send_response(status)
        for key, value in {**headers, "X-Repo-Commit": COMMIT, "Content-Length": len(body)}.items():
            self.send_header(key, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def serving(folders, home, monkeypatch):
    """`folders` has each name's folder, or the status to answer with. It gives the paths asked."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.folders, server.asked = folders, []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(home))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield server.asked
        server.shutdown()
