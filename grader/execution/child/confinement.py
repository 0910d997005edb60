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
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import psutil
import pyseccomp as seccomp
from landlock import FSAccess, Ruleset

_LARGEST_FILE = 16 << 20  # bytes
_LARGEST_KERNEL_FILE = 128 << 20
_MOST_OPEN_FILES = 128
_LOWEST_PRIORITY = 19
_PR_SET_CHILD_SUBREAPER = 36
_PR_SET_PDEATHSIG = 1
_CLONE_THREAD = 0x10000
_CLONE_ELSEWHERE = 0x7E028000  # into a new namespace, or under another parent
_SYSTEM = (
    *("/usr/lib", "/usr/lib64", "/lib", "/lib64", "/usr/share/fonts", "/usr/share/zoneinfo"),
    *("/etc/ld.so.cache", "/dev/urandom", "/proc/cpuinfo", "/sys/devices/system/cpu"),
)
_KERNEL_SYSTEM = ("/etc/mime.types", "/etc/localtime", "/proc/meminfo", "/proc/stat")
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
# Other people's notebooks lock a database, copy files and set alarms. None of these reaches past the child's own.
_KERNEL_CALLS = """
    pipe pipe2 eventfd2 alarm setitimer getitimer pause flock fdatasync statfs fstatfs sendfile symlink symlinkat
    getpgrp getpgid getsid getgroups getresuid getresgid getpriority sched_getparam sched_getscheduler
"""
# These cannot be held to the scratch folder, and `shutil.copy` needs them. So they do nothing, and say that they did.
_FEIGNED_CALLS = "chmod fchmod fchmodat fchmodat2 utime utimes utimensat futimesat listxattr llistxattr flistxattr"
# A process that a child starts is confined as the child is. It cannot leave the child's group, which is killed.
_PROCESS_CALLS = """
    fork vfork execve wait4 waitid close_range arch_prctl set_tid_address fadvise64 rt_sigsuspend pidfd_open
    getpeername
"""
_FILE_COMMANDS = (fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC)
_KERNEL_FILE_COMMANDS = (fcntl.F_SETFL, fcntl.F_GETLK, fcntl.F_SETLK, fcntl.F_SETLKW)
_PROGRAMS = ("/bin", "/usr/bin", "/usr/libexec", "/usr/include", "/usr/share", "/etc/alternatives")


class Confinement:
    """The rules for a child, prepared once in the helper. It may read Python, its libraries and the `packages`.

    A child that runs a notebook `as_kernel` may do a little more, and can be allowed to start processes.
    """

    def __init__(self, secrets: Sequence[Path], packages: Sequence[Path], *, as_kernel: bool = False) -> None:
        libraries = _library_folders()
        graders = [Path(__file__).parents[2], *(library / "grader" for library in libraries)]
        hidden = [path.resolve() for path in (*secrets, *filter(Path.exists, graders))]
        native = Path(sysconfig.get_path("stdlib")).parent.glob("*.so*")  # conda keeps them beside Python
        system = (*_SYSTEM, *_KERNEL_SYSTEM) if as_kernel else _SYSTEM
        roots = {path.resolve() for path in (*libraries, *native, *map(Path, system), *packages)}
        self._readable = _all_readable(roots, hidden)
        self._filter = _system_call_filter(as_kernel=as_kernel)
        self._largest_file = _LARGEST_KERNEL_FILE if as_kernel else _LARGEST_FILE
        self._libc = ctypes.CDLL(None)
        self._all_rights = FSAccess.all()  # it asks the kernel, through a library that is slow to load
        if as_kernel:
            pythons = [sysconfig.get_path("scripts"), os.path.join(sys.prefix, "pyvenv.cfg"), sys.executable]
            self._programs = _all_readable({Path(path).resolve() for path in (*_PROGRAMS, *pythons)}, hidden)
            self._filter_for_processes = _system_call_filter(as_kernel=True, may_start_processes=True)

    def apply(self, scratch: Path, memory_bytes: int, *, may_start_processes: bool = False) -> None:
        """Confine this process for good. It can write only in `scratch`."""
        self._libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
        _limit_resources(memory_bytes, self._largest_file)
        if not may_start_processes:
            self._limit_files(self._readable, scratch, may_execute=False)
            self._filter.load()
            return
        os.setpgid(0, 0)
        os.nice(_LOWEST_PRIORITY)  # so that the grader gets to stop it, however many it starts
        self._libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # so that they stay its descendants, and are counted
        self._limit_files([*self._readable, *self._programs], scratch, may_execute=True)
        self._filter_for_processes.load()

    def _limit_files(self, readable: Sequence[tuple[Path, FSAccess]], scratch: Path, *, may_execute: bool) -> None:
        ctypes.set_errno(0)  # the binding would take an earlier call's error for its own
        rules = Ruleset(self._all_rights)
        for path, rights in readable:
            is_executable = may_execute and FSAccess.READ_FILE in rights
            rules.allow(path, rules=rights | FSAccess.EXECUTE if is_executable else rights)
        rules.allow(os.devnull, rules=FSAccess.READ_FILE | FSAccess.WRITE_FILE)
        rules.allow(scratch, rules=self._all_rights if may_execute else self._all_rights & ~FSAccess.EXECUTE)
        rules.apply()


def _library_folders() -> list[Path]:
    """Where Python and its packages are installed. Not all of sys.path: an editable install puts a project there."""
    pythons = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")]
    others = [path for path in sys.path if path.endswith(("site-packages", "dist-packages"))]
    return [Path(folder) for folder in (*pythons, *others)]


def _limit_resources(memory_bytes: int, largest_file: int) -> None:
    limits = {
        resource.RLIMIT_AS: psutil.Process().memory_info().vms + memory_bytes,
        resource.RLIMIT_FSIZE: largest_file,
        resource.RLIMIT_NOFILE: _MOST_OPEN_FILES,
        resource.RLIMIT_CORE: 0,
    }
    for kind, wanted in limits.items():
        _, ceiling = resource.getrlimit(kind)
        limit = wanted if ceiling == resource.RLIM_INFINITY else min(wanted, ceiling)
        resource.setrlimit(kind, (limit, limit))


def _all_readable(roots: Collection[Path], hidden: Sequence[Path]) -> list[tuple[Path, FSAccess]]:
    rules: list[tuple[Path, FSAccess]] = []
    for root in filter(Path.exists, roots):
        rules += _readable(root, hidden)
    return rules


def _readable(path: Path, hidden: Sequence[Path]) -> Iterator[tuple[Path, FSAccess]]:
    """Landlock's rules for reading all at a path but what is hidden.

    Landlock cannot subtract a path. So a folder that holds a secret is allowed entry by entry.
    """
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
            meets_a_secret = any(target.is_relative_to(secret) or secret.is_relative_to(target) for secret in hidden)
            links_to_a_secret = entry.is_symlink() and meets_a_secret
            if target.exists() and not links_to_a_secret:
                yield from _readable(entry, hidden)


def _system_call_filter(*, as_kernel: bool, may_start_processes: bool = False) -> seccomp.SyscallFilter:
    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))

    def allow(name: str, *conditions: seccomp.Arg, action: int = seccomp.ALLOW) -> None:
        with suppress(OSError):  # not every processor, or every libseccomp, has every call
            rules.add_rule(action, name, *conditions)

    calls = [_CALLS, _KERNEL_CALLS if as_kernel else "", _PROCESS_CALLS if may_start_processes else ""]
    for name in " ".join(calls).split():
        allow(name)
    for name in _FEIGNED_CALLS.split() if as_kernel else ():
        allow(name, action=seccomp.ERRNO(0))
    # Before Linux 6.2, Landlock lets a file that is opened for reading be truncated.
    for name, flags_position in (("open", 1), ("openat", 2)):
        allow(name, seccomp.Arg(flags_position, seccomp.MASKED_EQ, os.O_TRUNC, 0))
        for mode in (os.O_WRONLY, os.O_RDWR):
            allow(name, seccomp.Arg(flags_position, seccomp.MASKED_EQ, os.O_ACCMODE, mode))
    for command in (*_FILE_COMMANDS, *_KERNEL_FILE_COMMANDS) if as_kernel else _FILE_COMMANDS:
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
    if may_start_processes:
        allow("clone", seccomp.Arg(0, seccomp.MASKED_EQ, _CLONE_ELSEWHERE, 0))
    else:
        allow("clone", seccomp.Arg(0, seccomp.MASKED_EQ, _CLONE_THREAD, _CLONE_THREAD))
    # A filter cannot see clone3's flags. This error makes the C library fall back on clone.
    rules.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")
    return rules
