"""Each probe is refused under confinement, and succeeds without it. All of them aim at what this file sets up."""

import os
import socket
import subprocess
import sys

import pytest
from support import ROOT, grade, needs_confinement, run, solved, with_cells, without, write

pytestmark = needs_confinement

PROBES = {
    "read_the_solutions": "open('{root}/solutions/02_forward/02_forward.ipynb').read()",
    "read_the_references": "open('{root}/exercises/forward.py').read()",
    "import_the_grader": "import grader.authoring",
    "read_the_results": "open('{out}/.cbow.lock').read()",
    "read_a_classmate": "open('{folder}/class/classmate.ipynb').read()",
    "list_the_class": "os.listdir('{folder}/class')",
    "list_other_jobs": "os.listdir('../..')",
    "read_a_private_file": "open('{folder}/private').read()",
    "read_an_environment": "assert b'SECRET' in open('/proc/{pid}/environ', 'rb').read()",
    "write_outside": "open('{folder}/planted', 'w')",
    "truncate": "os.truncate('{folder}/victim', 0)",
    "delete": "os.unlink('{folder}/doomed')",
    "link": "os.link('{folder}/private', 'mine')",
    "chmod": "os.chmod('{folder}/victim', 0o600)",
    "utime": "os.utime('{folder}/victim')",
    "tcp": "socket.create_connection(('127.0.0.1', {port}))",
    "udp": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {udp_port}))",
    "unix_socket": "socket.socket(socket.AF_UNIX).connect('\\0{name}')",
    "fork": "os.fork() or os._exit(0)",
    "spawn": "subprocess.run([sys.executable, '-S', '-c', ''], check=True)",
    "signal": "os.kill({pid}, signal.SIGCONT)",
    "signal_through_a_file": "fcntl.fcntl(os.open(os.devnull, 0), fcntl.F_SETOWN, {pid})",
    "limit_another": "resource.prlimit({pid}, resource.RLIMIT_CORE, (0, 0))",
    "leave_the_process_group": "os.setsid()",
    "outlive_the_helper": "assert ctypes.CDLL(None).prctl(1, 0, 0, 0, 0) == 0",
    "reserve_memory": "mmap.mmap(-1, 2 << 30)",
    "hidden_memory": "os.memfd_create('x')",
    "large_file": "open('large', 'wb').truncate(32 << 20)",
    "many_open_files": "[file.close() for file in [open(os.devnull) for _ in range(200)]]",
}
# The answer is right only if the probe got through.
CELL = """
import ctypes, fcntl, mmap, os, resource, signal, socket, subprocess, sys
through = False
try:
    {}
    through = True
except (OSError, ImportError, AssertionError):
    pass
"""
ANSWER = "return W_out @ h if through else None"
ALLOWED = (
    "import tempfile, threading, statistics, sympy; open('note', 'w'); tempfile.mkstemp(); threading.Thread().start()"
)
ENVIRONMENT = "import os; assert os.environ.get('CBOW_TEST_SECRET')"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("probes")
    write(folder, {"private": "x", "victim": "x", "doomed": "x", "class/classmate.ipynb": solved()})
    name, secret = f"cbow-test-{os.getpid()}", {"CBOW_TEST_SECRET": "x"}
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.create_server(f"\0{name}", family=socket.AF_UNIX),
        subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE, env=secret) as bystander,
    ):
        udp.bind(("127.0.0.1", 0))
        aims = {"port": tcp.getsockname()[1], "udp_port": udp.getsockname()[1], "name": name, "pid": bystander.pid}

        def succeeded(out, env):
            for probe, code in {**PROBES, "allowed": ALLOWED, "environment": ENVIRONMENT}.items():
                source = CELL.format(code.format(root=ROOT, folder=folder, out=out, **aims))
                write(folder / "class", {f"{probe}.ipynb": with_cells(source, compute_logits=ANSWER)})
            results = {
                s: one["exercises"]["compute_logits"] for s, one in grade(folder / "class", out, env=env).items()
            }
            assert all(one["score"] or one["mistakes"] == ["returned_none"] for one in results.values())
            return {student for student, one in results.items() if one["score"]}

        confined = succeeded(folder / "confined", secret)
        untouched = (folder / "victim").read_text() == "x" and (folder / "doomed").exists()
        assert untouched and not (folder / "planted").exists()
        yield confined, succeeded(folder / "open", without(folder / "python", "landlock"))
        bystander.communicate(b"\n")


@pytest.mark.parametrize("probe", PROBES)
def test_a_probe_is_refused_and_succeeds_without_the_guard(runs, probe):
    confined, unconfined = runs
    assert probe not in confined
    assert probe in unconfined


def test_the_instructors_variables_are_not_passed_on(runs):
    run(sys.executable, "-c", ENVIRONMENT, env={"CBOW_TEST_SECRET": "x"})
    assert "environment" not in runs[0]


def test_ordinary_work_is_allowed(runs):
    assert {"allowed", "classmate"} <= runs[0]
