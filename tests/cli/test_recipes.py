"""The commands of docs/serial.md for ssh and for a TCP console, against servers of our own."""

import os
import pwd
import re
import shutil
from pathlib import Path

from console import port_of_board
from support import FLAT, PROF, Case, run, spinner, wait_until

DOCS = Path(__file__).resolve().parents[2] / "docs/serial.md"


def recipe(title, changes):
    script = DOCS.read_text().partition(f"### {title}\n")[2].split("```")[1].removeprefix("sh")
    for old, new in changes.items():
        assert old in script, f"{old} is not in {script}"
        script = script.replace(old, str(new))
    return f"set -e{script}"


class Recipes(Case):
    def setUp(self):
        super().setUp()
        Path("bin").mkdir()
        Path("bin/prof").symlink_to(PROF)
        self.path = f"{self.folder}/bin:{os.environ['PATH']}:/usr/sbin"
        self.changes = {
            "-a -g --duration 5": "-g",
            "--symfs ~/sysroot": " ".join(f"'{word}'" for word in FLAT),
        }

    def follow(self, script):
        result = run("sh", "-c", script, env={**os.environ, "PATH": self.path})
        self.assert_hot(result.stdout, "hot")

    def test_a_tcp_console_through_socat(self):
        server = self.start("socat", "-dd", "TCP4-LISTEN:0,bind=127.0.0.1", port_of_board(self))
        wait_until(lambda: self.find_address(server))
        self.changes["-a -g --duration 5"] += f" {spinner('hot')} 0.2"
        self.follow(recipe("A TCP console", {"rack:7001": self.address, **self.changes}))

    def find_address(self, server):
        found = re.search(r"listening on .*(127\.0\.0\.1:\d+)", server.stderr.readline())
        self.address = found and found[1]
        return found

    def test_ssh(self):
        """The server talks through a pipe, and takes this folder for the user's home."""
        home, user = self.folder, pwd.getpwuid(os.getuid()).pw_name
        Path(".ssh").mkdir(mode=0o700)
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "key")
        shutil.copy("key.pub", ".ssh/authorized_keys")
        Path(".ssh/authorized_keys").chmod(0o600)
        run("dropbearkey", "-t", "ed25519", "-f", "host-key")
        Path("passwd").write_text(f"{user}:x:{os.getuid()}:{os.getgid()}::{home}:/bin/sh\n")
        Path("group").write_text(f"{user}:x:{os.getgid()}:\n")
        Path("server").write_text(
            f"export LD_PRELOAD=libnss_wrapper.so NSS_WRAPPER_PASSWD={home}/passwd\n"
            f"export NSS_WRAPPER_GROUP={home}/group\n"
            f"exec dropbear -i -s -r {home}/host-key\n"
        )
        Path("config").write_text(
            f"ProxyCommand socat - 'EXEC:sh {home}/server'\nIdentityFile {home}/key\n"
            "IdentitiesOnly yes\nIdentityAgent none\nBatchMode yes\nStrictHostKeyChecking no\n"
            f"UserKnownHostsFile {home}/known\n"
        )
        Path("bin/ssh").write_text(f'#!/bin/sh\nexec {shutil.which("ssh")} -F {home}/config "$@"\n')
        Path("bin/ssh").chmod(0o755)
        self.changes["-a -g --duration 5 --format pprof"] = f"--format pprof {spinner('hot')} 0.2"
        del self.changes["-a -g --duration 5"]
        places = {"/tmp/prof": home / "sent", "root@": f"{user}@", "build/armv7/prof": PROF}
        self.follow(recipe("ssh", {**places, **self.changes}))
