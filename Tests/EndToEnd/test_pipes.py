"""Piped documents flow as they arrive, and can still be read again."""

import json
import select
import subprocess

import pytest

LINES = "".join(json.dumps({"id": n, "n": n % 10}) + "\n" for n in range(300_000))


def line_of(process):
    assert select.select([process.stdout], [], [], 20)[0], "nothing came while the pipe was open"
    return process.stdout.readline()


@pytest.mark.parametrize("statement", ['input where level == "error" get n', 'where level == "error" get n'])
def test_results_come_while_the_pipe_is_open(store, statement):
    with store.start("-o", "jsonl", "-e", statement, stdin=subprocess.PIPE, bufsize=0) as process:
        for n in range(3):
            process.stdin.write(b'{"level": "info"}\n{"level": "error",\n')
            process.stdin.write(b' "n": %d}\n' % n)
            assert int(line_of(process)) == n
        process.stdin.close()
        assert process.wait(20) == 0


def test_a_limit_ends_it(store):
    arguments = ("--input-format", "jsonl", "-e", "input first get n")
    with store.start(*arguments, stdin=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(b'{"n": 5}\n')
        assert (line_of(process), process.wait(20)) == (b"5\n", 0)


def test_a_fault_is_reported_at_once(store):
    with store.start("-e", "input get n", stdin=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(b'{"n": 1}\n{"n": 2}\nsomething else entirely\n')
        assert process.wait(20) == 1
        assert process.stderr.read().startswith(b"standard input:3:1: error")


@pytest.mark.parametrize(
    ("statements", "answer"),
    [
        ("input first get id; input count; input last get id", "0 300000 299999"),
        ("input where n > avg(@input.n) count", "150000"),
        ("input where id < 3 get (@input where n == ^.id count)", "30000 30000 30000"),
        ("input sort id desc limit 1 get n; input where id == 5 get n; input where id == 6 get n", "9 5 6"),
    ],
)
def test_input_that_is_needed_again(store, statements, answer):
    assert store.run("-o", "jsonl", "-e", statements, stdin=LINES)[0].split() == answer.split()


def test_a_writer_that_is_about_to_finish_can(store):
    with store.start("-e", "input first get id", stdin=subprocess.PIPE) as process:
        process.stdin.write(LINES.encode())
        process.stdin.close()
        assert process.stdout.read() == b"0\n"
