"""Drives a headless Chromium through its DevTools pipe, on local files."""

from __future__ import annotations

import json
import os
import select
import subprocess
from pathlib import Path
from typing import Any

from support import IS_ROOT, TIMEOUT, new_folder, wait_until

FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    # Otherwise, keys and clicks are dropped until a page has been painted.
    "--allow-pre-commit-input",
    "--disable-features=PaintHolding",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--remote-debugging-pipe",
    *(["--no-sandbox"] if IS_ROOT else []),
)
KEY_CODES = {"Escape": 27, "Enter": 13}
Json = Any


class Browser:
    """Has one tab. A script's uncaught exception fails the call that is under way."""

    def __init__(self) -> None:
        home = new_folder()
        self.log = home / "log"
        # Chromium takes commands on descriptor 3, and answers on 4.
        shell = ("sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >&2', "sh")
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*shell, *FLAGS, f"--user-data-dir={home}", "about:blank"],
                env={**os.environ, "HOME": str(home)},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                bufsize=0,
            )
        self.unread = b""
        self.calls = 0
        self.session: dict[str, str] = {}
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **tab)
        self.call("Page.enable")
        self.call("Runtime.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self) -> None:
        """Chromium ends when its pipe does."""
        try:
            self.process.communicate(timeout=TIMEOUT)
        finally:
            self.process.kill()

    def receive(self) -> Json:
        while b"\0" not in self.unread:
            ready = select.select([self.process.stdout], [], [], TIMEOUT)[0]
            piece = ready and self.process.stdout.read(1 << 16)
            assert piece, f"no answer from chromium:\n{self.log.read_text()[-2000:]}"
            self.unread += piece
        text, _, self.unread = self.unread.partition(b"\0")
        message = json.loads(text)
        assert message.get("method") != "Runtime.exceptionThrown", message
        return message

    def call(self, method: str, **parameters: Json) -> Json:
        self.calls += 1
        request = {"id": self.calls, "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while (answer := self.receive()).get("id") != self.calls:
            pass
        assert "result" in answer and "exceptionDetails" not in answer["result"], answer
        return answer["result"]

    def evaluate(self, expression: str) -> Json:
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        return answer["result"].get("value")

    def open(self, path: Path, width: int = 1200, scripts: bool = True) -> None:
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        self.call("Emulation.setScriptExecutionDisabled", value=not scripts)
        url = f"{path.resolve().as_uri()}?{self.calls}"  # tells it from the last page of that name
        self.call("Page.navigate", url=url)
        ready = f"document.readyState == 'complete' && location.href == '{url}'"
        wait_until(lambda: self.evaluate(ready))

    def click(self, x: float, y: float) -> None:
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def key(self, key: str, released_as: str = "", repeats: int = 0) -> None:
        """A key that needs Shift is released as another if Shift goes up first."""
        more = {"windowsVirtualKeyCode": KEY_CODES[key]} if key in KEY_CODES else {"text": key}
        for i in range(1 + repeats):
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, autoRepeat=i > 0, **more)
        self.call("Input.dispatchKeyEvent", type="keyUp", key=released_as or key)

    def type(self, text: str) -> None:
        self.call("Input.insertText", text=text)
