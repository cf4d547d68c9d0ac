"""Run a real Codex CLI, Gemini CLI, Copilot CLI or OpenCode against a scripted model and report what it was sent.

Linux x64 only, standard library only; needs root (for `unshare`), `ip` and Node 20. No login.
Each run happens in fresh network, mount and PID namespaces. The only interface is loopback,
the environment is built from nothing, and no process outlives the run. The probe adds a model
provider and the trust that a user grants by hand; hooks and MCP servers are the caller's.

    echo '{"agent": "codex", "cwd": "CHECKOUT", "home": "HOME"}' | python3 probe.py

`script` is the list of the model's replies, one per request that offers tools; then it answers "ok".
    {"read": PATH}                    read a file in the agent's own way
    {"edit": PATH}                    append " edited" to the file's first line, which must be unique
    {"run": LINE}                     run a shell command
    {"mcp": TOOL, "input": {...}}     call a tool of the MCP server named mnemo
    {"tool": NAME, "input": {...}}    call one of the agent's own tools
    {"all": [STEP, ...]}              make several calls in one reply
    {"text": "..."}                   end the turn

AGENT_PROBE_PREFIX names the folder where npm has installed the agents.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]
SELF = str(Path(__file__).resolve())
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
AGENTS = {"codex": "@openai/codex/bin/codex.js", "copilot": "@github/copilot-linux-x64/copilot",
          "gemini": "@google/gemini-cli/bundle/gemini.js", "opencode": "opencode-linux-x64/bin/opencode"}


def probe(agent: str, cwd: Path | str, home: Path | str, prompt: str = "hi", script: Iterable[Json] = (),
          timeout: float = 90, env: dict[str, str] | None = None, args: Iterable[str] = ()) -> Json:
    """Run one of AGENTS once. Returns `requests` (the text of each that offers tools; the result of step N first
    shows in request N+1), `bodies` (every request, raw), `exit_code` (None: timed out), `stdout` and `stderr`."""
    program = Path(os.environ["AGENT_PROBE_PREFIX"], "node_modules", AGENTS[agent]).resolve(strict=True)
    spec = {"agent": agent, "bin": str(program), "cwd": str(Path(cwd).resolve()), "home": str(Path(home).resolve()),
            "prompt": prompt, "script": list(script), "timeout": timeout, "env": env or {}, "args": list(args)}
    with tempfile.TemporaryDirectory(prefix="agent-probe-") as scratch:
        done = subprocess.run(
            ["env", "-i", f"PATH={SYSTEM_PATH}", "LANG=C.UTF-8", "unshare", "--net", "--mount", "--pid", "--fork",
             "--kill-child", "--mount-proc", sys.executable, SELF, "--inside", scratch],
            input=json.dumps(spec), capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"the sandbox failed: {done.stderr}")
    return json.loads(done.stdout)


def _texts(node: Any) -> list[str]:
    """Every piece of text that a request shows the model, tools aside."""
    if isinstance(node, dict):
        node = [node.get(key) for key in ("instructions", "systemInstruction", "input", "messages", "contents", "content",
                                          "parts", "text", "functionResponse", "response", "output", "error")]
    if isinstance(node, list):
        return [text for item in node for text in _texts(item)]
    return [node] if isinstance(node, str) else []


def _merge(path: Path, extra: Json) -> None:
    """Add to a JSON file; every value that is already there stays."""
    def merged(old: Any, new: Any) -> Any:
        if isinstance(old, dict):
            return old | {key: merged(old[key], value) if key in old else value for key, value in new.items()}
        return old + [item for item in new if item not in old] if isinstance(old, list) else old
    old = json.loads(re.sub(r"(?m)^\s*//.*", "", path.read_text())) if path.exists() else {}  # Copilot adds comments
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(merged(old, extra), indent=2))


def _launch(spec: Json, url: str) -> tuple[list[str], dict[str, str]]:
    """Arguments and environment that aim the agent at the mock, trust the checkout and allow edits in it."""
    cwd, home, prompt = Path(spec["cwd"]), Path(spec["home"]), spec["prompt"]
    root = str(next((folder for folder in (cwd, *cwd.parents) if (folder / ".git").exists()), cwd))
    if spec["agent"] == "codex":  # gpt-5.5 has apply_patch and, unlike later models, calls its tools directly
        settings = ['model_provider="mock"', f'model_providers.mock={{name="mock",base_url="{url}/v1",wire_api="responses"}}',
                    f'projects={{{json.dumps(root, ensure_ascii=False)}={{trust_level="trusted"}}}}']
        return ["exec", "-m", "gpt-5.5", "-s", "workspace-write", "--dangerously-bypass-hook-trust",
                *(f"--config={setting}" for setting in settings), *spec["args"], prompt], {}
    if spec["agent"] == "gemini":
        _merge(home / ".gemini/settings.json", {"security": {"auth": {"selectedType": "gemini-api-key"}},
                                                "privacy": {"usageStatisticsEnabled": False}})
        _merge(home / ".gemini/trustedFolders.json", {root: "TRUST_FOLDER"})
        return ["-m", "gemini-2.5-flash", "--approval-mode", "auto_edit", *spec["args"], "-p", prompt], {
            "GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": url}
    if spec["agent"] == "copilot":
        _merge(home / ".copilot/config.json", {"trustedFolders": [root]})
        return ["--allow-tool=write", *spec["args"], "-p", prompt], {
            "COPILOT_OFFLINE": "true", "COPILOT_PROVIDER_BASE_URL": f"{url}/v1", "COPILOT_MODEL": "gpt-4.1",
            "COPILOT_PKG_CACHE_HOME": str(Path(spec["bin"]).parent / "cache")}  # else it unpacks 235 MB in every HOME
    package = {"dependencies": {"@opencode-ai/plugin": "*"}}  # OpenCode installs this, unless that looks done
    for folder in (home / ".config/opencode", *Path(root).glob(".opencode")):
        (folder / "node_modules").mkdir(parents=True, exist_ok=True)
        _merge(folder / "package.json", package)
        _merge(folder / "package-lock.json", {"packages": {"": package}})
    mock = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{url}/v1", "apiKey": "dummy"}, "models": {"m": {}}}
    return ["run", "-m", "mock/m", *spec["args"], prompt], {
        "OPENCODE_CONFIG_CONTENT": json.dumps({"provider": {"mock": mock}}),
        **{f"OPENCODE_DISABLE_{name}": "1" for name in ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS")}}


def _call(agent: str, step: Json, cwd: str) -> tuple[str, Any]:
    """The agent's own tool name and arguments for a step."""
    if "tool" in step:
        return step["tool"], step["input"]
    if "mcp" in step:
        prefix = {"codex": "", "copilot": "mnemo-", "gemini": "mcp_mnemo_", "opencode": "mnemo_"}[agent]
        return prefix + step["mcp"], step.get("input", {})
    if "run" in step:
        tool, field = {"codex": ("exec_command", "cmd"), "gemini": ("run_shell_command", "command")}.get(agent, ("bash", "command"))
        return tool, {field: step["run"]} | ({} if agent == "codex" else {"description": "Run"})
    name = step.get("read") or step["edit"]
    path = os.path.join(cwd, name)
    if "read" in step:
        return {"codex": ("exec_command", {"cmd": shlex.join(["cat", name])}), "copilot": ("view", {"path": path}),
                "gemini": ("read_file", {"file_path": name}), "opencode": ("read", {"filePath": path})}[agent]
    old = Path(path).read_text().split("\n")[0]
    new = f"{old} edited"
    return {"codex": ("apply_patch", f"*** Begin Patch\n*** Update File: {name}\n@@\n-{old}\n+{new}\n*** End Patch\n"),
            "copilot": ("edit", {"path": path, "old_str": old, "new_str": new}),
            "gemini": ("replace", {"file_path": name, "instruction": "Edit", "old_string": old, "new_string": new}),
            "opencode": ("edit", {"filePath": path, "oldString": old, "newString": new})}[agent]


def _events(agent: str, step: Json, cwd: str, serial: str) -> list[Json]:
    """The server-sent events of one reply: Responses for Codex, Gemini's own, else Chat Completions."""
    steps = [] if "text" in step else step.get("all", [step])
    calls = [(f"{serial}_{index}", one, *_call(agent, one, cwd)) for index, one in enumerate(steps)]
    if agent == "gemini":
        parts = [{"functionCall": {"name": name, "args": arguments}} for _, _, name, arguments in calls] or [step]
        return [{"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}]}]
    if agent == "codex":
        items = [{"type": "custom_tool_call", "call_id": call, "name": name, "input": arguments} if "edit" in one else
                 {"type": "function_call", "call_id": call, "name": name, "arguments": json.dumps(arguments),
                  "namespace": "mcp__mnemo" if "mcp" in one else None} for call, one, name, arguments in calls]
        items = items or [{"type": "message", "role": "assistant", "content": [{"type": "output_text", **step}]}]
        return [{"type": "response.created", "response": {"id": serial}},
                *({"type": "response.output_item.done", "item": item} for item in items),
                {"type": "response.completed", "response": {"id": serial}}]
    tools = [{"index": index, "id": call, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
             for index, (call, _, name, arguments) in enumerate(calls)]
    delta = {"tool_calls": tools} if tools else {"content": step["text"]}
    choice = {"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": "tool_calls" if tools else "stop"}
    return [{"id": serial, "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [choice]}]


def _serve(spec: Json, bodies: list[Json]) -> str:
    """Start the mock on a free loopback port and return its URL; it appends what it receives to `bodies`."""
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            bodies.append(body := json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            step = spec["script"].pop(0) if spec["script"] and body.get("tools") else {"text": "ok"}
            events = [json.dumps(event) for event in _events(spec["agent"], step, spec["cwd"], f"call_{len(bodies)}")]
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            self.wfile.write("".join(f"data: {e}\n\n" for e in events + ["[DONE]"] * ("/chat/" in self.path)).encode())

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_address[1]}"


def _inside(scratch: Path, spec: Json) -> Json:
    if os.getpid() != 1:
        sys.exit("--inside is only for the namespaces that probe() makes")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    for managed in filter(os.path.isdir, ("/etc/claude-code", "/etc/codex", "/etc/gemini-cli", "/etc/opencode")):
        subprocess.run(["mount", "-t", "tmpfs", "tmpfs", managed], check=True)  # hide the machine's own settings
    bodies: list[Json] = []
    argv, env = _launch(spec, _serve(spec, bodies))
    env = {"PATH": SYSTEM_PATH, "PWD": spec["cwd"], "LANG": "C.UTF-8", "TMPDIR": str(scratch),
           "MNEMO_MANAGED_SETTINGS_DIR": str(scratch / "managed"), **spec["env"], "HOME": spec["home"], **env}
    code: int | None
    try:
        done = subprocess.run([spec["bin"], *argv], cwd=spec["cwd"], env=env,
                              stdin=subprocess.DEVNULL, capture_output=True, timeout=spec["timeout"], check=False)
        code, out, err = done.returncode, done.stdout, done.stderr
    except subprocess.TimeoutExpired as late:
        code, out, err = None, late.stdout or b"", late.stderr or b""
    return {"exit_code": code, "requests": ["\n".join(_texts(body)) for body in bodies if body.get("tools")],
            "bodies": bodies, "stdout": out.decode(errors="replace"), "stderr": err.decode(errors="replace")}


if __name__ == "__main__":
    if sys.argv[1:2] == ["--inside"]:
        json.dump(_inside(Path(sys.argv[2]), json.load(sys.stdin)), sys.stdout)
    else:
        print(json.dumps(probe(**json.load(sys.stdin)), indent=2))
