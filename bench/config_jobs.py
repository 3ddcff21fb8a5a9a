"""Filters a stream of YAML manifests beside yq, and makes one edit across many small files."""

import shutil

from project_data import manifests, write_manifests
from targets import Cost, TargetBench, faster, growth_heading, growth_row, peer_heading, verdict

FILTER = 'manifests where kind == "Deployment" and spec.replicas > 7 get metadata.name'
YQ_FILTER = 'select(.kind == "Deployment" and .spec.replicas > 7) | .metadata.name'
EDIT = 'load "apps/*.yaml" as apps; apps where kind == "Deployment" update spec.replicas += 1'


def stream(bench: TargetBench) -> None:
    size = bench.cached("manifests.yaml", lambda path: write_manifests(path, bench.members * 92 // 100))
    ours = bench.cost(bench.docshell(FILTER))
    theirs = bench.cost(["yq", "-o=json", "-I=0", YQ_FILTER, "manifests.yaml"]) if "yq" in bench.peers else None
    memory = [verdict("under a quarter of its memory", ours.megabytes * 4 < theirs.megabytes)] if theirs else []
    bench.report(f"filter {size} of YAML", ours, theirs, faster(ours, theirs, 3) + memory)


def edit(bench: TargetBench, count: int) -> Cost:
    folder = bench.folder / "apps"
    files = [folder / f"{number}.yaml" for number in range(count)]

    def prepare() -> None:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        for file, text in zip(files, manifests(count), strict=True):
            file.write_text(text)

    cost = bench.cost(bench.docshell(EDIT), prepare, lambda: "".join(file.read_text() for file in files))
    bench.expect(f"the edit of {count:,} YAML files", cost.answer == "".join(manifests(count, more_replicas=1)))
    shutil.rmtree(folder)
    return cost


def configs(bench: TargetBench) -> None:
    peer_heading("yq")
    stream(bench)
    growth_heading()
    growth_row("one edit across N YAML files", max(bench.members // 200, 2), lambda count: edit(bench, count))
