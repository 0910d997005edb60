"""Start JupyterLab from this environment, whether or not it is activated."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

# It turns off all of nbgrader but the Validate button, and has that skip the demos, which take long.
_STUDENT_CONFIG = Path(__file__).with_name("student_config")


def serve(
    folder: Path,
    page: str,
    *,
    port: int | None,
    no_browser: bool,
    student: bool = False,
    import_from: Path | None = None,
) -> int:
    """Become a JupyterLab that serves a folder, and opens on a page. Its kernels can also import from `import_from`."""
    command = [
        sys.executable,
        "-m",
        "jupyterlab",
        f"--LabApp.default_url={page}",
        f"--ServerApp.root_dir={folder.resolve()}",
    ]
    if port is not None:
        command.append(f"--port={port}")
    if no_browser:
        command.append("--no-browser")
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # as in a container
        command.append("--allow-root")

    _put_first("PATH", sysconfig.get_path("scripts"))  # the kernel is started as `python`, and nbgrader runs `alembic`
    if student:
        _put_first("JUPYTER_CONFIG_PATH", str(_STUDENT_CONFIG))
    if import_from:
        _put_first("PYTHONPATH", str(import_from))
    os.chdir(folder)
    sys.stdout.flush()
    if sys.platform == "win32":  # where exec would leave the terminal to two programs
        return subprocess.call(command)
    os.execv(sys.executable, command)


def _put_first(variable: str, folder: str) -> None:
    """Put a folder at the front of an environment variable's list."""
    others = os.environ.get(variable)
    os.environ[variable] = f"{folder}{os.pathsep}{others}" if others else folder
