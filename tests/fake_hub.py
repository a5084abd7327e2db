"""A loopback server with as much of the Hugging Face Hub's API as publishing and loading use, and its limits."""

import base64
import hashlib
import json
import re
from collections import Counter
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, unquote, urlsplit

TOKEN = "hf_test"
ROUTE = re.compile(r"/(api/)?(?:(dataset|model|space)s/)?([^/]+/[^/]+)(?:/([\w-]+)(?:/[^/]+(?:/(.*))?)?)?")
LARGE_FILE_SUFFIXES = (".parquet", ".safetensors", ".png", ".jpg")
PART_BYTES = 1 << 20
"""A large file above this size must come in parts."""
MOST_FILES_IN_A_COMMIT = 100
MOST_FILES_IN_A_FOLDER = 10_000


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def git_hash(content):
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


class FakeHub:
    """The server's state, which tests may read and set.

    Attributes:
        repos: Maps a kind and an id to `{"private": bool, "files": {name: bytes}}`.
        requests: The path, headers and body of every request.
        large_files: What came by Git LFS, by its SHA-256.
        uploads: The SHA-256 of each finished upload, repeats included.
        commits: The repository of each commit.
        uploads_allowed: How many large files it takes before it refuses the rest; None for all.
    """

    def __init__(self, serve):
        self.repos, self.requests = {}, []
        self.large_files, self.uploads, self.commits = {}, [], []
        self.uploads_allowed = None
        self._parts = {}
        hub = self

        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                body = self.rfile.read(int(self.headers["Content-Length"] or 0))
                hub.requests.append(f"{self.path}\n{self.headers}".encode() + body)
                is_logged_in = TOKEN in (self.headers["Authorization"] or "")
                status, reply, headers = hub.respond(urlsplit(self.path), body, is_logged_in)
                if not isinstance(reply, bytes):
                    reply = json.dumps(reply).encode()
                headers = {"ETag": hashlib.sha1(reply).hexdigest(), **headers}
                wanted = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers["Range"] or "")
                if wanted and status == 200:
                    first, last = int(wanted[1]), min(int(wanted[2] or len(reply)), len(reply) - 1)
                    headers["Content-Range"] = f"bytes {first}-{last}/{len(reply)}"
                    status, reply = 206, reply[first : last + 1]
                self.send_response(status)
                for name, value in {"Content-Length": len(reply), **headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                if self.command != "HEAD":
                    self.wfile.write(reply)

            do_GET = do_HEAD = do_POST = do_PUT = respond

        self.url = serve(Handler)

    def respond(self, url, body, is_logged_in):
        """Returns the status, the reply and its headers."""
        path = unquote(url.path)
        if path == "/api/whoami-v2":
            return (200, {"name": "me", "orgs": [{"name": "seqa"}]}, {}) if is_logged_in else (401, {}, {})
        if path == "/api/validate-yaml":
            return 200, {}, {}
        if path == "/api/repos/create":
            return self._create(json.loads(body))
        if path.endswith(".git/info/lfs/objects/batch"):
            return 200, {"objects": [self._upload_plan(**file) for file in json.loads(body)["objects"]]}, {}
        if path.startswith("/lfs/"):
            return self._receive(*path.split("/")[2:], body=body)
        match = ROUTE.fullmatch(path)
        is_api, kind, name, action, file = match.groups() if match else [None] * 5
        repo = self.repos.get((kind or "model", name))
        if repo is None or (repo["private"] and not is_logged_in):
            return 404, {}, {"X-Error-Code": "RepoNotFound"}
        files = repo["files"]
        # Python keeps the hash of a bytes object, so a large file is not read again for each request.
        commit = hashlib.sha1(repr(sorted((key, hash(value)) for key, value in files.items())).encode()).hexdigest()
        missing = 404, {}, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit}
        if not is_api:
            return (200, files[file], {"X-Repo-Commit": commit}) if file in files else missing
        if action == "preupload":
            return 200, {"files": [_upload_mode(asked["path"], files) for asked in json.loads(body)["files"]]}, {}
        if action == "commit":
            return self._commit(name, repo, [json.loads(line) for line in body.splitlines()], commit)
        if action == "paths-info":
            return 200, [entry for entry in _entries(files) if entry["path"] in parse_qs(body.decode())["paths"]], {}
        if action == "tree":
            folder = re.escape(f"{file}/") if file else ""
            inside = ".+" if "recursive=true" in url.query.lower() else "[^/]+"
            found = [entry for entry in _entries(files) if re.fullmatch(folder + inside, entry["path"])]
            return (200, found, {}) if found or not file else missing
        siblings = [{"rfilename": file_name} for file_name in files]
        return 200, {"id": name, "sha": commit, "private": repo["private"], "siblings": siblings}, {}

    def _create(self, asked):
        kind, name = asked.get("type") or "model", f"{asked['organization']}/{asked['name']}"
        is_private = asked.get("visibility") == "private" or asked.get("private") is True
        self.repos.setdefault((kind, name), {"private": is_private, "files": {}})
        prefix = "" if kind == "model" else f"{kind}s/"
        return 200, {"url": f"{self.url}/{prefix}{name}"}, {}

    def _upload_plan(self, oid, size):
        """A file that is here already gets no actions, and so is not sent."""
        if oid in self.large_files:
            return {"oid": oid, "size": size}
        address = f"{self.url}/lfs/{oid}"
        upload = {"href": f"{address}/whole"}
        if size > PART_BYTES:
            parts = {str(number): f"{address}/{number}" for number, _ in enumerate(range(0, size, PART_BYTES), 1)}
            upload = {"href": f"{address}/join", "header": {"chunk_size": str(PART_BYTES), **parts}}
        return {"oid": oid, "size": size, "actions": {"upload": upload, "verify": {"href": f"{address}/verify"}}}

    def _receive(self, oid, step, body):
        if step == "verify":
            return (200 if oid in self.large_files else 404), {}, {}
        if self.uploads_allowed is not None and len(self.uploads) >= self.uploads_allowed:
            return 400, {"error": "The upload was cut off."}, {}
        if step.isdigit():
            self._parts[oid, int(step)] = body
            return 200, {}, {}
        if step == "join":
            body = b"".join(self._parts.pop((oid, part["partNumber"])) for part in json.loads(body)["parts"])
        if sha256(body) != oid:
            return 400, {"error": "The content does not have its hash."}, {}
        self.large_files[oid] = body
        self.uploads.append(oid)
        return 200, {}, {}

    def _commit(self, name, repo, lines, commit):
        operations = [line for line in lines if line["key"] != "header"]
        if len(operations) > MOST_FILES_IN_A_COMMIT:
            return 400, {"error": "Too many files in one commit."}, {}
        files = dict(repo["files"])
        for operation in operations:
            path = operation["value"]["path"]
            if operation["key"] == "file":
                files[path] = base64.b64decode(operation["value"]["content"])
            elif operation["key"] == "lfsFile":
                files[path] = self.large_files[operation["value"]["oid"]]
            elif operation["key"] == "deletedFile":
                del files[path]
            elif operation["key"] == "deletedFolder":
                files = {key: value for key, value in files.items() if not key.startswith(path)}
        if max(Counter(path.rpartition("/")[0] for path in files).values(), default=0) > MOST_FILES_IN_A_FOLDER:
            return 400, {"error": "Too many files in one folder."}, {}
        repo["files"] = files
        self.commits.append(name)
        return 200, {"commitUrl": f"{self.url}/{name}/commit/{commit}", "commitOid": commit}, {}


def _upload_mode(path, files):
    """With the hash of the present file, the client can leave an unchanged one out of its commit."""
    is_large = path.endswith(LARGE_FILE_SUFFIXES)
    reply = {"path": path, "uploadMode": "lfs" if is_large else "regular", "shouldIgnore": False}
    if path in files:
        reply["oid"] = sha256(files[path]) if is_large else git_hash(files[path])
    return reply


def _entries(files):
    entries = [
        {"type": "file", "path": name, "size": len(content), "oid": hashlib.sha1(content).hexdigest()}
        for name, content in files.items()
    ]
    folders = {name.partition("/")[0] for name in files if "/" in name}
    return entries + [{"type": "directory", "path": name, "oid": "0"} for name in sorted(folders)]
