"""What `make install` and `make dist` put in place."""

import shutil
import subprocess
import tarfile

import pytest
from harness import BINARY, PROJECT


def script(name, *arguments):
    return subprocess.check_output([PROJECT / "scripts" / name, *arguments], text=True)


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def test_the_installed_program_runs_by_itself_and_is_removed(tmp_path):
    prefix = tmp_path / "a prefix"
    script("install-files", BINARY, prefix)
    assert files_in(prefix) == [
        "bin/docshell",
        "share/bash-completion/completions/docshell",
        "share/fish/vendor_completions.d/docshell.fish",
        "share/man/man1/docshell.1",
        "share/zsh/site-functions/_docshell",
    ]
    assert subprocess.check_output([prefix / "bin/docshell", "-e", '"ab" matches "b$"'], env={}) == b"true\n"
    script("install-files", "--remove", prefix)
    assert files_in(prefix) == []


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="needs dpkg-dev")
def test_packages(tmp_path, monkeypatch):
    monkeypatch.setenv("DPKG_DEB_COMPRESSOR_LEVEL", "0")
    tarball, package = script("package", BINARY, tmp_path).splitlines()
    with tarfile.open(tarball) as archive:
        assert any(name.endswith("/bin/docshell") for name in archive.getnames())
    needs = subprocess.check_output(["dpkg-deb", "--field", package, "Depends"], text=True)
    assert needs.startswith("libc6 (>= ") and "libcurl4" in needs
