"""Real PostgreSQL and MongoDB servers on the loopback interface, each in a scratch folder.

The tests and the benchmark share these. Each is a context manager that stops its server again.
"""

import importlib
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PROJECT = Path(__file__).resolve().parents[1]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def wait_until(is_ready: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + 90
    while not is_ready():
        if time.monotonic() > deadline:
            raise TimeoutError(f"{what} is not ready")
        time.sleep(0.05)


@contextmanager
def running(words: list[str], stop: signal.Signals, **options: Any) -> Iterator[None]:
    process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
    try:
        yield
    finally:
        process.send_signal(stop)
        process.wait()


@dataclass
class Postgres:
    tools: Path
    port: int

    def url(self, database: str = "postgres", user: str = "owner", port: int | None = None) -> str:
        return f"postgres://{user}@127.0.0.1:{port or self.port}/{database}"

    def client(self, database: str = "postgres") -> list[str]:
        return [str(self.tools / "psql"), "-XAtq", "-v", "ON_ERROR_STOP=1", self.url(database)]

    def sql(self, text: str, database: str = "postgres") -> list[str]:
        """The lines of the output."""
        done = subprocess.run(self.client(database), input=text, capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(done.stderr)
        return done.stdout.splitlines()


@contextmanager
def postgres(*settings: str) -> Iterator[Postgres]:
    """Its time zone is not UTC, and from version 15 it sorts as in English. All but `owner` need a password."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    usual = (debian[-1] if debian else Path(shutil.which("initdb") or "initdb")).parent
    tools = Path(os.environ.get("POSTGRES_TOOLS", usual))
    with tempfile.TemporaryDirectory() as folder:
        # PostgreSQL does not run as root.
        owner: dict[str, Any] = {"user": "nobody", "cwd": folder} if os.geteuid() == 0 else {}
        if owner:
            shutil.chown(folder, "nobody")
        locale = ["-E", "UTF8", "--locale=C.UTF-8"]
        if b"--icu-locale" in subprocess.check_output([tools / "initdb", "--help"]):
            locale += ["--locale-provider=icu", "--icu-locale=en-US"]
        initdb = [str(tools / "initdb"), "-D", folder, "-U", "owner", "--no-sync", *locale]
        subprocess.run(initdb, check=True, capture_output=True, **owner)
        rules = "host all owner 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
        (Path(folder) / "pg_hba.conf").write_text(rules)
        server = Postgres(tools, free_port())
        words = [str(tools / "postgres"), "-D", folder, "-h", "127.0.0.1", "-p", str(server.port), "-k", ""]
        for setting in ("TimeZone=Asia/Kolkata", "password_encryption=scram-sha-256", *settings):
            words += ["-c", setting]
        with running(words, signal.SIGQUIT, **owner):
            probe = [str(tools / "pg_isready"), "-q", "-d", server.url()]
            wait_until(lambda: subprocess.run(probe).returncode == 0, "PostgreSQL")
            yield server


def mongo_tool(name: str) -> str | None:
    """From the path, or from where scripts/install-mongodb has put it."""
    return shutil.which(name) or shutil.which(name, path=PROJECT / ".build/mongodb/bin")


@dataclass
class Mongo:
    port: int
    client: Any

    def url(self, database: str, user: str = "", port: int | None = None) -> str:
        return f"mongodb://{user and user + '@'}127.0.0.1:{port or self.port}/{database}?directConnection=true"


@contextmanager
def mongo_process(tool: str, *options: str) -> Iterator[Mongo]:
    pymongo, port = importlib.import_module("pymongo"), free_port()
    with tempfile.TemporaryDirectory() as folder:
        storage = ["--dbpath", folder, "--wiredTigerCacheSizeGB", "1"] if tool == "mongod" else []
        words = [mongo_tool(tool) or tool, "--bind_ip", "127.0.0.1", "--port", str(port), "--nounixsocket"]
        words += ["--setParameter", "enableTestCommands=1", *storage, *options]
        with running(words, signal.SIGKILL):

            def listens() -> bool:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    return True
                return False

            wait_until(listens, tool)
            with pymongo.MongoClient("127.0.0.1", port, directConnection=True) as client:
                yield Mongo(port, client)


@contextmanager
def replica_set(name: str = "one", *options: str) -> Iterator[Mongo]:
    """With one member, which is enough for transactions."""
    with mongo_process("mongod", "--replSet", name, *options) as server:
        members = [{"_id": 0, "host": f"127.0.0.1:{server.port}"}]
        server.client.admin.command("replSetInitiate", {"_id": name, "members": members})
        wait_until(lambda: server.client.admin.command("hello")["isWritablePrimary"], "the replica set")
        yield server


@contextmanager
def sharded_cluster() -> Iterator[tuple[Mongo, list[Mongo]]]:
    """The router, and the shards `a` and `b`."""
    with ExitStack() as stack:
        configuration = stack.enter_context(replica_set("configuration", "--configsvr"))
        # On a busy machine, the usual 5 ms for a lock would end transactions at random.
        patience = ["--setParameter", "maxTransactionLockRequestTimeoutMillis=5000"]
        shards = [stack.enter_context(replica_set(name, "--shardsvr", *patience)) for name in "ab"]
        router = stack.enter_context(
            mongo_process("mongos", "--configdb", f"configuration/127.0.0.1:{configuration.port}")
        )
        for name, shard in zip("ab", shards, strict=True):
            router.client.admin.command("addShard", f"{name}/127.0.0.1:{shard.port}", name=name)
        yield router, shards
