#!/usr/bin/env python3
"""Run a real Claude Code against a local mock of the Messages API and report what it did.

Linux only, standard library only; needs root (for `unshare`) and `ip`.

Each run happens in fresh network, mount and PID namespaces. The only interface is
loopback, the environment is built from nothing, /etc is a throw-away overlay (so managed
settings can be planted, and the machine's own are hidden), and no process outlives the run.

    echo '{"claude": "/path/to/claude", "cwd": "/tmp/x/repo", "home": "/tmp/x/home"}' | ./probe.py

`script` is the list of the mock model's replies, used in order, one per request that
offers tools: {"text": "..."}, {"tool": "Write", "input": {...}}, or {"all": [CALL, ...]} for
several calls in one reply. After the last one the
model answers "ok". `claude` is a copy that was installed for the test.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
MANAGED_DIR = Path("/etc/claude-code")


def probe(claude, cwd, home, env=None, script=(), prompt="hi", args=(), argv=None,
          managed=None, timeout=90):
    """Run Claude Code once and return a JSON-ready dict.

    env      extra environment variables
    args     extra arguments for `claude -p PROMPT`
    argv     the whole argument list instead, e.g. ["mcp", "list"]
    managed  {path below /etc/claude-code: file text}
    """
    if argv is None:
        argv = ["-p", prompt, "--output-format", "stream-json", "--verbose", *args]
    spec = {
        "bin": str(claude),
        "cwd": str(cwd), "home": str(home), "env": env or {}, "argv": list(argv),
        "script": list(script), "managed": managed or {}, "timeout": timeout,
    }
    with tempfile.TemporaryDirectory(prefix="claude-probe-") as scratch:
        done = subprocess.run(
            ["env", "-i", f"PATH={SYSTEM_PATH}", "LANG=C.UTF-8",
             "unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc",
             sys.executable, str(Path(__file__).resolve()), "--inside", scratch],
            input=json.dumps(spec), capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"the sandbox failed: {done.stderr}")
    return json.loads(done.stdout)


def request_text(request):
    """Every piece of text that one recorded request shows the model, tools aside."""
    def walk(node):
        if isinstance(node, str):
            yield node
        elif isinstance(node, list):
            for item in node:
                yield from walk(item)
        elif isinstance(node, dict):
            for key in ("text", "content"):
                yield from walk(node.get(key))
    return "\n".join(walk([request.get("system"), request.get("messages")]))


def _block(index, part, serial):
    """The server-sent events of one text or call of a reply."""
    if "tool" in part:
        block = {"type": "tool_use", "id": f"toolu_{serial:04}_{index}", "name": part["tool"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(part["input"])}
    else:
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": part["text"]}
    return [
        {"type": "content_block_start", "index": index, "content_block": block},
        {"type": "content_block_delta", "index": index, "delta": delta},
        {"type": "content_block_stop", "index": index},
    ]


def _events(model, reply, serial):
    """The server-sent events of one scripted reply."""
    parts = enumerate(reply.get("all", [reply]))
    stop = "end_turn" if "text" in reply else "tool_use"
    usage = {"input_tokens": 1, "output_tokens": 1}
    return [
        {"type": "message_start", "message": {
            "id": f"msg_{serial:04}", "type": "message", "role": "assistant", "model": model,
            "content": [], "stop_reason": None, "usage": usage}},
        *(event for index, part in parts for event in _block(index, part, serial)),
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


def _serve(script, requests):
    """Start the mock on a free loopback port; it appends what it receives to `requests`."""
    lock = threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def answer(self, status, kind, text):
            body = text.encode()
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.path.split("?")[0] != "/v1/messages":
                return self.answer(404, "application/json", "{}")
            request = json.loads(body)
            with lock:
                requests.append(request)
                reply = script.pop(0) if script and request.get("tools") else {"text": "ok"}
                events = _events(request.get("model"), reply, len(requests))
            self.answer(200, "text/event-stream", "".join(
                f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events))

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.server_address[1]


def _isolate(scratch, managed):
    """Bring loopback up and give this mount namespace its own /etc/claude-code."""
    def run(*command):
        subprocess.run(command, check=True)

    run("ip", "link", "set", "lo", "up")
    run("mount", "-t", "tmpfs", "tmpfs", scratch)
    for name in ("upper", "work", "tmp"):
        Path(scratch, name).mkdir()
    run("mount", "-t", "overlay", "overlay", "-o",
        f"lowerdir=/etc,upperdir={scratch}/upper,workdir={scratch}/work", "/etc")
    MANAGED_DIR.mkdir(exist_ok=True)
    run("mount", "-t", "tmpfs", "tmpfs", str(MANAGED_DIR))
    for name, text in managed.items():
        path = MANAGED_DIR / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def _inside(scratch, spec):
    if os.getpid() != 1:
        sys.exit("--inside is only for the namespaces that probe() makes")
    _isolate(scratch, spec["managed"])
    requests = []
    port = _serve(spec["script"], requests)
    env = {
        "PATH": SYSTEM_PATH, "HOME": spec["home"], "PWD": spec["cwd"], "LANG": "C.UTF-8",
        "TMPDIR": f"{scratch}/tmp", **spec["env"],
        "ANTHROPIC_API_KEY": "dummy", "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{port}",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
    }
    try:
        done = subprocess.run([spec["bin"], *spec["argv"]], cwd=spec["cwd"], env=env,
                              stdin=subprocess.DEVNULL, capture_output=True,
                              timeout=spec["timeout"])
        code, out, err = done.returncode, done.stdout, done.stderr
    except subprocess.TimeoutExpired as late:
        code, out, err = None, late.stdout or b"", late.stderr or b""
    out = out.decode(errors="replace")
    events = [json.loads(line) for line in out.split("\n") if line.startswith('{"')]
    init = next((e for e in events if e.get("subtype") == "init"), None)
    memory_dir = ((init or {}).get("memory_paths") or {}).get("auto")
    return {
        "exit_code": code,  # None: timed out
        "version": (init or {}).get("claude_code_version"),
        "memory_dir": memory_dir,  # None while auto memory is off
        "memory_enabled": None if init is None else memory_dir is not None,
        "init": init, "events": events, "requests": requests,
        "shown": [request_text(request) for request in requests if request.get("tools")],
        "stdout": out, "stderr": err.decode(errors="replace"),
    }


if __name__ == "__main__":
    if sys.argv[1:2] == ["--inside"]:
        json.dump(_inside(sys.argv[2], json.load(sys.stdin)), sys.stdout)
    else:
        json.dump(probe(**json.load(sys.stdin)), sys.stdout, indent=2)
        print()
