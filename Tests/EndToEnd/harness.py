"""Runs the real binary in a scratch store. DOCSHELL names another binary than the release build."""

import json
import os
import shutil
import subprocess
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
BINARY = str(Path(os.environ.get("DOCSHELL", PROJECT / ".build/release/docshell")).resolve())


class Store:
    """A folder of data, with a home, a state folder and a cache of its own."""

    def __init__(self, root):
        self.root = Path(root)
        self.folder = self.root / "store"
        self.folder.mkdir()
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.root),
            "XDG_STATE_HOME": str(self.root / "state"),
            "XDG_CACHE_HOME": str(self.root / "cache"),
            "LANG": "C.UTF-8",
        }

    def copy_examples(self):
        shutil.copytree(PROJECT / "examples/data", self.folder, dirs_exist_ok=True)

    def write(self, name, content):
        """Bytes and text are written as they are, and anything else as JSON."""
        if not isinstance(content, bytes):
            content = (content if isinstance(content, str) else json.dumps(content, indent=2) + "\n").encode()
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    def read(self, name):
        return (self.folder / name).read_bytes()

    def load(self, name):
        return json.loads(self.read(name))

    def snapshot(self):
        """Every file of the store, hidden ones too, by name."""
        return {str(p.relative_to(self.folder)): p.read_bytes() for p in self.folder.rglob("*") if p.is_file()}

    def start(self, *arguments, **options):
        defaults = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([BINARY, *map(str, arguments)], cwd=self.folder, env=self.env, **defaults | options)

    def run(self, *arguments, status=0, stdin=b"", **options):
        """Returns standard output and standard error. With `status=None` any status but a crash passes."""
        done = subprocess.run(
            [BINARY, *map(str, arguments)],
            cwd=self.folder,
            env=self.env,
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            timeout=60,
            **options,
        )
        out, err = done.stdout.decode(), done.stderr.decode()
        assert done.returncode in ((0, 1, 2) if status is None else (status,)), f"exit {done.returncode}\n{err}"
        return out, err

    def do(self, statements, *arguments):
        return self.run(*arguments, "-e", statements)

    def value(self, statements, *arguments):
        """The one result, which must come with no warning."""
        out, err = self.do(statements, "-q", *arguments)
        assert err == ""
        return json.loads(out)

    def refuse(self, statements, *arguments, status=1):
        """Returns the error of statements that must fail and change nothing."""
        before = self.snapshot()
        _, err = self.run(*arguments, "-e", statements, status=status)
        assert self.snapshot() == before
        return err
