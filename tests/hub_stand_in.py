"""A loopback server that implements enough of the Hub's HTTP API for the real client to push and download."""

import base64
import hashlib
import json
import re
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from urllib.parse import urlparse


def compute_commit_hash(repo):
    files = sorted((name, hash(content)) for name, content in repo["files"].items())
    return hashlib.sha1(repr(files).encode()).hexdigest()


class HubHandler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def send_reply(self, content, status=200, **headers):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def do_POST(self):
        path = urlparse(self.path).path
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if path == "/api/repos/create":
            request = json.loads(body)
            name = f"{request['organization']}/{request['name']}"
            private = bool(request.get("private")) or request.get("visibility") == "private"
            self.server.repos.setdefault(name, {"private": private, "files": {}})
            return self.send_reply({"url": f"{self.server.address}/{name}"})
        if "/preupload/" in path:
            files = [file | {"uploadMode": "regular", "shouldIgnore": False} for file in json.loads(body)["files"]]
            return self.send_reply({"files": files})
        if match := re.fullmatch("/api/models/(.+)/commit/main", path):
            repo = self.server.repos[match[1]]
            for operation in map(json.loads, body.splitlines()):
                if operation["key"] == "file":
                    repo["files"][operation["value"]["path"]] = base64.b64decode(operation["value"]["content"])
            oid = compute_commit_hash(repo)
            return self.send_reply({"commitOid": oid, "commitUrl": f"{self.server.address}/{match[1]}/commit/{oid}"})
        return self.send_reply({})

    def do_GET(self):
        path = urlparse(self.path).path
        self.server.requested_paths.append(path)
        if self.server.is_stalled:
            return self.server.stopped.wait()
        if status := next(self.server.error_statuses, None):
            return self.send_reply({}, status)
        name, subpath = re.fullmatch("(?:/api/models)?/([^/]+/[^/]+)(.*)", path).groups()
        if name not in self.server.repos:
            return self.send_reply({}, 404, X_Error_Code="RepoNotFound")
        if self.server.repos[name].get("gated"):
            return self.send_reply({}, 403, X_Error_Code="GatedRepo", X_Error_Message="Your request is pending.")
        return self.send_repository_resource(name, subpath)

    do_HEAD = do_GET

    def send_repository_resource(self, name, subpath):
        repo = self.server.repos[name]
        files = repo["files"]
        commit = compute_commit_hash(repo)
        etags = {file: hashlib.sha1(content).hexdigest() for file, content in files.items()}
        if subpath.count("/") > 1 and subpath.split("/")[2] not in ("main", commit):
            return self.send_reply({}, 404, X_Error_Code="RevisionNotFound")
        if subpath.startswith("/resolve/") and (file := subpath.split("/", 3)[3]) in files:
            return self.send_reply(files[file], ETag=f'"{etags[file]}"', X_Repo_Commit=commit)
        if re.fullmatch("/tree/[^/]+", subpath):
            tree = [{"type": "file", "path": file, "size": len(files[file]), "oid": etags[file]} for file in files]
            return self.send_reply(tree)
        if not subpath or subpath.startswith("/revision/"):
            siblings = [{"rfilename": file} for file in files]
            return self.send_reply({"id": name, "sha": commit, "private": repo["private"], "siblings": siblings})
        if self.server.is_mirror:
            return self.send_reply({}, 404)
        return self.send_reply({}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=commit)


class HubServer(ThreadingHTTPServer):
    """The server's state, which a test may modify.

    Attributes:
        repos: Maps each repository id to `{"private": bool, "files": {name: bytes}}`, optionally with `"gated"`.
        error_statuses: An iterator of HTTP statuses that the next GET and HEAD requests fail with; None succeeds.
        is_stalled: Whether GET and HEAD requests are accepted but get no response.
        is_mirror: Whether a missing file is a plain 404, without the Hub's error headers.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), HubHandler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.repos = {}
        self.requested_paths = []
        self.error_statuses = iter(())
        self.is_stalled = False
        self.is_mirror = False
        self.stopped = Event()

    def add_repository(self, name, directory):
        paths = filter(lambda path: path.is_file(), directory.rglob("*"))
        files = {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}
        self.repos[name] = {"private": False, "files": files}


@contextmanager
def serve_hub():
    with HubServer() as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.stopped.set()
            server.shutdown()
