"""A loopback server with as much of the Hugging Face Hub's API as publishing and loading use."""

import base64
import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, unquote, urlsplit

TOKEN = "hf_test"
ROUTE = re.compile(r"/(api/)?(?:(dataset|model|space)s/)?([^/]+/[^/]+)(?:/([\w-]+)(?:/[^/]+(?:/(.*))?)?)?")


class FakeHub:
    """`repos` maps a kind and an id to `{"private": bool, "files": {name: bytes}}`. `requests` has all that came."""

    def __init__(self, serve):
        self.repos, self.requests, hub = {}, [], self

        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                body = self.rfile.read(int(self.headers["Content-Length"] or 0))
                hub.requests.append(f"{self.path}\n{self.headers}".encode() + body)
                status, reply, headers = hub.respond(urlsplit(self.path), body, self.headers["Authorization"] or "")
                reply = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
                self.send_response(status)
                for name, value in {
                    "Content-Length": len(reply),
                    "ETag": hashlib.sha1(reply).hexdigest(),
                    **headers,
                }.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(b"" if self.command == "HEAD" else reply)

            do_GET = do_HEAD = do_POST = respond

        self.url = serve(Handler)

    def respond(self, url, body, authorization):
        path = unquote(url.path)
        if path == "/api/whoami-v2":
            return (200, {"name": "me", "orgs": [{"name": "seqa"}]}, {}) if TOKEN in authorization else (401, {}, {})
        if path == "/api/validate-yaml":
            return 200, {}, {}
        if path == "/api/repos/create":
            asked = json.loads(body)
            kind, name = asked.get("type") or "model", f"{asked['organization']}/{asked['name']}"
            self.repos.setdefault((kind, name), {"private": asked.get("visibility") == "private", "files": {}})
            return 200, {"url": f"{self.url}/{'' if kind == 'model' else kind + 's/'}{name}"}, {}
        match = ROUTE.fullmatch(path)
        api, kind, name, action, file = match.groups() if match else [None] * 5
        repo = self.repos.get((kind or "model", name))
        if repo is None or (repo["private"] and TOKEN not in authorization):
            return 404, {}, {"X-Error-Code": "RepoNotFound"}
        files = repo["files"]
        commit = hashlib.sha1(repr(sorted(files.items())).encode()).hexdigest()
        missing = 404, {}, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit}
        if not api:
            return (200, files[file], {"X-Repo-Commit": commit}) if file in files else missing
        if action == "preupload":
            listed = json.loads(body)["files"]
            return (
                200,
                {"files": [{"path": f["path"], "uploadMode": "regular", "shouldIgnore": False} for f in listed]},
                {},
            )
        if action == "commit":
            for line in map(json.loads, body.splitlines()):
                if line["key"] == "file":
                    files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
                elif line["key"] == "deletedFile":
                    del files[line["value"]["path"]]
            return 200, {"commitUrl": f"{self.url}/{name}/commit/{commit}", "commitOid": commit}, {}
        entries = [
            {"type": "file", "path": n, "size": len(b), "oid": hashlib.sha1(b).hexdigest()} for n, b in files.items()
        ]
        entries += [{"type": "directory", "path": n, "oid": "0"} for n in {n.split("/")[0] for n in files if "/" in n}]
        if action == "paths-info":
            return 200, [entry for entry in entries if entry["path"] in parse_qs(body.decode())["paths"]], {}
        if action == "tree":
            inside = (
                rf"{re.escape(file) + '/' if file else ''}{'.+' if 'recursive=true' in url.query.lower() else '[^/]+'}"
            )
            found = [entry for entry in entries if re.fullmatch(inside, entry["path"])]
            return (200, found, {}) if found or not file else missing
        return (
            200,
            {"id": name, "sha": commit, "private": repo["private"], "siblings": [{"rfilename": n} for n in files]},
            {},
        )
