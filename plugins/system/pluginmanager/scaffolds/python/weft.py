"""weft's plugin protocol: JSON-RPC 2.0 on stdin and stdout, one message per line.

Each call runs on its own thread. Printed output goes to the log in /plugins.
"""

from __future__ import annotations

import itertools
import json
import os
import queue
import sys
import threading
import traceback
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]
Screen = Callable[[Json], Json]
Handler = Callable[["Call"], Any]
Decorator = Callable[[Handler], Handler]

PROTOCOL_VERSION = 1
SERVER_ERROR, METHOD_NOT_FOUND = -32000, -32601
# Maps a method to the kind of contribution that its handler provides.
CONTRIBUTION_KINDS = {
    "command/run": "command", "tool/call": "tool", "screen/open": "screen", "tools/list": "tool_source",
    "hook/decide": "hook", "context/contribute": "context", "provider/stream": "provider", "auth/login": "auth",
    "compactor/compact": "compactor", "adapter/render": "adapter", "service/call": "service",
}

# The protocol uses duplicated descriptors, so that prints and child processes cannot corrupt it.
_input, _output = open(os.dup(0), "rb"), open(os.dup(1), "wb")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
sys.stdout = sys.stderr


class Error(Exception):
    """A failure that weft reports, or that you raise. The hint says what to do next."""

    def __init__(self, message: str, hint: str = "", code: str = "") -> None:
        super().__init__(message)
        self.hint, self.code = hint, code


class Call:
    """One request from weft, with methods that access its session."""

    def __init__(self, plugin: Plugin, params: Json) -> None:
        self.plugin, self.params = plugin, params
        self.args: str = params.get("args", "")
        self.input: Any = params.get("input")
        # Set when weft cancels the call or the screen closes. Long-running handlers should check it.
        self.cancelled = threading.Event()

    def host(self, method: str, **params: Any) -> Any:
        """Calls any of weft's methods, on behalf of this call and its session."""
        return self.plugin.request(method, {"session": self.params.get("session"), "call": self.params.get("call"), **params})

    def panel(self, key: str, view: Json | None) -> None:
        """Shows a view beside the transcript. None removes it."""
        self.host("session/extend", key=key, view=view)

    def save(self, key: str, value: Any) -> None:
        """Stores a value with the session."""
        self.host("session/save", key=key, version=1, data=value)

    def load(self, key: str, default: Any = None) -> Any:
        saved = self.host("session/load", key=key)
        return saved["data"] if saved else default


class Plugin:
    def __init__(self) -> None:
        self.hello: Json = {}  # The initialize parameters: "workspace" and "settings"
        self._handlers: dict[tuple[str, str], Handler] = {}
        self._calls: dict[int, Call] = {}
        self._screens: dict[int, tuple[Call, Screen]] = {}
        self._responses: dict[int, queue.SimpleQueue[Json]] = {}
        self._ids = itertools.count(1)
        self._write_lock = threading.Lock()

    def on(self, method: str, name: str = "") -> Decorator:
        """Serves a method for one contribution, or without a name for all."""

        def register(handler: Handler) -> Handler:
            self._handlers[method, name] = handler
            return handler

        return register

    def command(self, name: str) -> Decorator:
        return self.on("command/run", name)

    def tool(self, name: str) -> Decorator:
        return self.on("tool/call", name)

    def screen(self, name: str) -> Decorator:
        return self.on("screen/open", name)

    def request(self, method: str, params: Json) -> Any:
        """Calls weft and waits for the response."""
        request_id = next(self._ids)
        responses = self._responses[request_id] = queue.SimpleQueue()
        self._send_message({"id": request_id, "method": method, "params": params})
        response = responses.get()
        if error := response.get("error"):
            data = error.get("data") or {}
            raise Error(error["message"], data.get("hint", ""), data.get("code", ""))
        return response.get("result")

    def run(self) -> None:
        """Serves weft until it closes the input."""
        events: queue.SimpleQueue[Json | None] = queue.SimpleQueue()
        event_thread = threading.Thread(target=self._handle_events, args=(events,), daemon=True)
        event_thread.start()
        for line in _input:
            message = json.loads(line)
            method, params = message.get("method"), message.get("params") or {}
            if method is None:
                self._responses.pop(message["id"]).put(message)
            elif "id" in message:
                self._calls[message["id"]] = Call(self, params)
                threading.Thread(target=self._handle_request, args=(message["id"], method), daemon=True).start()
            elif method == "event":
                events.put(params)
            elif method == "$/cancel" and (call := self._calls.get(params["id"])):
                call.cancelled.set()
            elif method == "screen/close" and (screen := self._screens.pop(params["call"], None)):
                screen[0].cancelled.set()
        events.put(None)
        event_thread.join(timeout=0.3)

    def _handle_events(self, events: queue.SimpleQueue[Json | None]) -> None:
        """Events share one thread, which keeps them in order."""
        for params in iter(events.get, None):
            try:
                self._dispatch_call("event", Call(self, params))
            except Exception:
                traceback.print_exc()

    def _handle_request(self, request_id: int, method: str) -> None:
        try:
            self._send_message({"id": request_id, "result": self._dispatch_call(method, self._calls[request_id])})
        except Error as error:
            code = METHOD_NOT_FOUND if error.code == "no_such_method" else SERVER_ERROR
            self._send_message({"id": request_id, "error": {"code": code, "message": str(error), "data": {"code": error.code, "hint": error.hint}}})
        except BaseException as error:  # also sys.exit, which would end only this thread
            traceback.print_exc()
            hint = "/plugins has the traceback in the plugin's log"
            self._send_message({"id": request_id, "error": {"code": SERVER_ERROR, "message": f"{type(error).__name__}: {error}", "data": {"hint": hint}}})
        finally:
            del self._calls[request_id]

    def _dispatch_call(self, method: str, call: Call) -> Any:
        if method == "initialize":
            self.hello = call.params
            return {"protocol": PROTOCOL_VERSION, "provides": [f"{CONTRIBUTION_KINDS[m]}:{name}" for m, name in self._handlers if name and m in CONTRIBUTION_KINDS]}
        if method == "screen/event":
            return self._screens[call.params["call"]][1](call.params["event"])
        name = call.params.get("name") or call.params.get("key", "")
        handler = self._handlers.get((method, name)) or self._handlers.get((method, ""))
        if handler is None:
            raise Error(f"the plugin does not serve {method} {name}", "weft plugin check compares it with its manifest", "no_such_method")
        result = handler(call)
        if method == "screen/open":
            self._screens[call.params["call"]] = (call, result)
            return None
        return result

    def _send_message(self, message: Json) -> None:
        line = json.dumps({"jsonrpc": "2.0", **message}, allow_nan=False).encode() + b"\n"
        with self._write_lock:
            _output.write(line)
            _output.flush()
