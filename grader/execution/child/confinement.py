"""Landlock, seccomp and resource limits, for Linux. docs/security.md says what they do and do not stop."""

import ctypes
import errno
import fcntl
import os
import resource
import signal
import socket
import sys
import sysconfig
import termios
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import psutil
import pyseccomp as seccomp
from landlock import FSAccess, Ruleset

import checker
import coursekit

FILE_BYTES = 16 << 20

_PR_SET_PDEATHSIG = 1
_CLONE_THREAD = 0x10000
_SYSTEM = (
    *("/usr/lib", "/usr/lib64", "/lib", "/lib64", "/usr/share/fonts", "/usr/share/zoneinfo"),
    *("/etc/ld.so.cache", "/dev/urandom", "/proc/cpuinfo", "/sys/devices/system/cpu"),
)
# Whatever is not listed fails. That covers new sockets, io_uring, exec, fork, signals to others, ptrace,
# timers, shared memory, and the chmod, chown, utime and xattr families, which Landlock leaves open.
_CALLS = """
    read write readv writev pread64 pwrite64 lseek close dup dup2 dup3 ftruncate fsync getdents64
    stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat getcwd chdir fchdir
    mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 umask
    mmap munmap mremap mprotect madvise brk futex set_robust_list rseq membarrier
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall exit exit_group
    clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time times poll ppoll select pselect6
    getpid gettid getppid getuid geteuid getgid getegid getrusage getrlimit getrandom getcpu uname sysinfo
    sched_yield sched_getaffinity epoll_create1 epoll_ctl epoll_wait epoll_pwait recvfrom getsockname getsockopt
"""


class Confinement:
    """Prepared once in the helper, and applied in each child."""

    def __init__(self, secrets: Sequence[Path]) -> None:
        python = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")]
        # Not the whole of sys.path: an editable install puts a project's root there.
        libraries = [*python, *(path for path in sys.path if path.endswith(("site-packages", "dist-packages")))]
        graders = [Path(__file__).parents[2], *(Path(library, "grader") for library in libraries)]
        hidden = [path.resolve() for path in (*graders, *secrets) if path in secrets or path.exists()]
        native = Path(sysconfig.get_path("stdlib")).parent.glob("*.so*")  # conda keeps them beside Python
        roots = {
            Path(str(path)).resolve()
            for path in (*libraries, *native, *_SYSTEM, *checker.__path__, *coursekit.__path__)
        }
        self._reading = [rule for root in roots if root.exists() for rule in _readable(root, hidden)]
        self._filter = _system_call_filter()
        self._libc = ctypes.CDLL(None)

    def apply(self, scratch: Path, memory: int) -> None:
        self._libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
        self._limit_resources(memory)
        self._limit_files(scratch)
        self._filter.load()

    def _limit_resources(self, memory: int) -> None:
        for kind, most in {
            resource.RLIMIT_AS: psutil.Process().memory_info().vms + memory,
            resource.RLIMIT_FSIZE: FILE_BYTES,
            resource.RLIMIT_NOFILE: 128,
            resource.RLIMIT_CORE: 0,
        }.items():
            ceiling = resource.getrlimit(kind)[1]
            most = most if ceiling == resource.RLIM_INFINITY else min(most, ceiling)
            resource.setrlimit(kind, (most, most))

    def _limit_files(self, scratch: Path) -> None:
        ctypes.set_errno(0)  # the binding would take an earlier call's error for its own
        rules = Ruleset()
        for path, rights in self._reading:
            rules.allow(path, rules=rights)
        rules.allow(os.devnull, rules=FSAccess.READ_FILE | FSAccess.WRITE_FILE)
        rules.allow(scratch, rules=FSAccess.all() & ~FSAccess.EXECUTE)
        rules.apply()


def _readable(path: Path, hidden: Sequence[Path]) -> Iterator[tuple[Path, FSAccess]]:
    """Landlock cannot subtract a path. So a folder that holds a secret is allowed entry by entry."""
    if path in hidden:
        return
    if not path.is_dir():
        yield path, FSAccess.READ_FILE
    elif not any(secret.is_relative_to(path) for secret in hidden):
        yield path, FSAccess.READ_FILE | FSAccess.READ_DIR
    else:
        yield path, FSAccess.READ_DIR  # Python lists a folder to import from it
        for entry in path.iterdir():
            target = entry.resolve()
            leads_to_secret = any(target.is_relative_to(one) or one.is_relative_to(target) for one in hidden)
            if target.exists() and not (entry.is_symlink() and leads_to_secret):
                yield from _readable(entry, hidden)


def _system_call_filter() -> seccomp.SyscallFilter:
    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))

    def allow(name: str, *conditions: seccomp.Arg) -> None:
        with suppress(OSError):  # not every processor, or every libseccomp, has every call
            rules.add_rule(seccomp.ALLOW, name, *conditions)

    for name in _CALLS.split():
        allow(name)
    # Before Linux 6.2, Landlock lets a file that is opened for reading be truncated.
    for name, flags in (("open", 1), ("openat", 2)):
        allow(name, seccomp.Arg(flags, seccomp.MASKED_EQ, os.O_TRUNC, 0))
        for mode in (os.O_WRONLY, os.O_RDWR):
            allow(name, seccomp.Arg(flags, seccomp.MASKED_EQ, os.O_ACCMODE, mode))
    for command in (fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC):
        allow("fcntl", seccomp.Arg(1, seccomp.EQ, command))
    for request in (termios.TCGETS, termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO):
        allow("ioctl", seccomp.Arg(1, seccomp.EQ, request))
    # Top-level `await` needs an event loop, which wakes itself through a pair of sockets. They lead nowhere else.
    allow(
        "socketpair",
        seccomp.Arg(0, seccomp.EQ, socket.AF_UNIX),
        seccomp.Arg(1, seccomp.MASKED_EQ, 0xF, socket.SOCK_STREAM),
    )
    allow("sendto", seccomp.Arg(4, seccomp.EQ, 0))
    allow("prlimit64", seccomp.Arg(0, seccomp.EQ, 0), seccomp.Arg(2, seccomp.EQ, 0))  # reading its own
    allow("clone", seccomp.Arg(0, seccomp.MASKED_EQ, _CLONE_THREAD, _CLONE_THREAD))
    # A filter cannot see clone3's flags. This error makes the C library fall back on clone.
    rules.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")
    return rules
