"""A loopback server that speaks the Gemini and OpenAI protocols."""

import base64
import json
import threading
from http.server import BaseHTTPRequestHandler
from typing import NamedTuple

KEY = "sk-test-0123456789"
FINISH = {"ok": ("STOP", "stop"), "cut off": ("MAX_TOKENS", "length"), "blocked": ("SAFETY", "content_filter")}


class Asked(NamedTuple):
    text: str
    image: bytes | None
    body: str


class Failure(NamedTuple):
    status: int
    message: str
    code: str | None = None


class FakeLlm:
    """`answer(asked)` gives a text, a (text, finish) pair, an HTTP status, or a `Failure`."""

    def __init__(self, serve, answer):
        self.answer, self.asked, self.lock, self.wait = answer, [], threading.Lock(), 0.05
        fake = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"])).decode()
                authorised = KEY in (self.headers["x-goog-api-key"] or self.headers["Authorization"])
                status, reply = fake.respond("generateContent" in self.path, body, authorised)
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                if status == 429 and "generateContent" not in self.path:
                    self.send_header("Retry-After", fake.wait)
                self.end_headers()
                self.wfile.write(json.dumps(reply).encode())

        self.url = serve(Handler)

    def respond(self, gemini, body, authorised):
        request = json.loads(body)
        if gemini:
            *images, last = request["contents"][0]["parts"]
            image = base64.urlsafe_b64decode(images[0]["inlineData"]["data"]) if images else None
        else:
            content = request["messages"][-1]["content"]
            *images, last = [{"text": content}] if isinstance(content, str) else content
            image = base64.b64decode(images[0]["image_url"]["url"].split(",")[1]) if images else None
        asked = Asked(last["text"], image, body)
        with self.lock:
            self.asked.append(asked)
        if not authorised:
            return 400 if gemini else 401, {"error": {"message": "API key not valid: wrong-key"}}
        result = self.answer(asked)
        if isinstance(result, Failure):
            return result.status, {"error": {"code": result.code or result.status, "message": result.message}}
        if isinstance(result, int):
            details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{self.wait}s"}]
            return result, {"error": {"code": result, "message": "Try later", "details": details}}
        text, finish = (result, "ok") if isinstance(result, str) else result
        if gemini:
            content = {"content": {"role": "model", "parts": [{"text": text}]}} if text else {}
            return 200, {"candidates": [{"finishReason": FINISH[finish][0], **content}]}
        return 200, {
            "choices": [{"finish_reason": FINISH[finish][1], "message": {"role": "assistant", "content": text}}]
        }
