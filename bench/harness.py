"""Starts a server for a benchmark, loads it, and reads what it costs from /proc."""

import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

OPTIONS = ["--bind", "127.0.0.1", "--port", "{port}", "--dir", "{dir}", "--save", "", "--appendonly", "no"]
CINNABAR = [str(Path(__file__).resolve().parent.parent / "cinnabar"), *OPTIONS]
VALKEY = ["valkey-server", *OPTIONS]
REDIS = ["redis-server", *OPTIONS]


def start(argv: list[str], stack: ExitStack) -> subprocess.Popen[bytes]:
    """Starts a program, which is killed when the stack closes."""
    process = stack.enter_context(subprocess.Popen(argv, stdout=subprocess.DEVNULL))
    stack.callback(process.kill)
    return process


def free_port() -> str:
    with socket.create_server(("127.0.0.1", 0)) as free:
        return str(free.getsockname()[1])


class Server:
    def __init__(self, command: list[str], stack: ExitStack) -> None:
        self.port = free_port()
        self.folder = stack.enter_context(tempfile.TemporaryDirectory())
        argv = [word.replace("{port}", self.port).replace("{dir}", self.folder) for word in command]
        self.process = start(argv, stack)
        deadline = time.monotonic() + 120
        while self.ask("ping") != "PONG":
            if self.process.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"did not start: {' '.join(argv)}")
            time.sleep(0.1)

    def ask(self, *words: str) -> str:
        cli = ["valkey-cli", "-p", self.port, *words]
        return subprocess.run(cli, capture_output=True, text=True, check=False).stdout.strip()

    def serve_tls(self) -> tuple[str, ...]:
        """Opens a TLS port with a new certificate, and returns the options with which valkey-benchmark uses it."""
        port, key, cert = free_port(), f"{self.folder}/tls.key", f"{self.folder}/tls.crt"
        request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost"]
        subprocess.run([*request, "-keyout", key, "-out", cert], capture_output=True, check=True)
        answer = self.ask("config", "set", "tls-cert-file", cert, "tls-key-file", key, "tls-auth-clients", "no", "tls-port", port)
        if answer != "OK":
            sys.exit(f"no TLS: {answer}")
        return "--tls", "--insecure", "-p", port

    def processes(self) -> list[Path]:
        found = [Path(f"/proc/{self.process.pid}")]
        for process in found:
            for children in process.glob("task/*/children"):
                found += [Path(f"/proc/{pid}") for pid in children.read_text().split()]
        return found

    def cpu_seconds(self) -> float:
        """Reads each process's CPU-time clock, whose id Linux derives from the pid. /proc counts only whole ticks."""
        return sum(time.clock_gettime(~int(p.name) << 3 | 2) for p in self.processes())

    def compiler_seconds(self) -> float:
        """The CPU time of a JVM's compiler threads, or 0 for another server."""
        nanos = 0
        for thread in Path(f"/proc/{self.process.pid}/task").iterdir():
            with suppress(FileNotFoundError, ProcessLookupError):  # the thread has ended
                if "CompilerThre" in (thread / "comm").read_text():
                    nanos += int((thread / "schedstat").read_text().split()[0])
        return nanos / 1e9

    def resident_bytes(self, field: str = "VmRSS") -> int:
        lines = [line for p in self.processes() for line in (p / "status").read_text().splitlines()]
        return sum(int(line.split()[1]) * 1024 for line in lines if line.startswith(field))

    def load(self, command: list[str], keys: int, depth: int, requests: int, *options: str) -> None:
        sizes = ["-r", str(keys), "-P", str(depth), "-n", str(requests), "-c", "50", "-q", *options]
        bench = ["valkey-benchmark", "-p", self.port, *sizes, *command]
        run = subprocess.run(bench, capture_output=True, text=True, check=False)
        if run.returncode:
            sys.exit(f"{command[0]} failed: {run.stderr.strip()[-200:]}")

    def fill(self, command: list[str], keys: int, *options: str) -> None:
        """Sends the command once for each key."""
        self.load(command, keys, min(64, max(1, keys // 1000)), keys, "--sequential", *options)
