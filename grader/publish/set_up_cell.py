# Run this cell first, each time you open the notebook. It unpacks the checker and the course's helpers.
# Its imports stay inside the function, so that your code cannot come to rely on them. Grading skips this cell.


def set_up_course(
    packed: str, packages: list[str], installable: dict[str, list[str]], kept: list[str], data: dict[str, str]
) -> None:
    import atexit
    import base64
    import importlib.machinery
    import importlib.metadata
    import importlib.util
    import json
    import lzma
    import os
    import shutil
    import site
    import subprocess
    import sys
    import tempfile
    import traceback
    from pathlib import Path

    if os.environ.get("NBGRADER_EXECUTION") == "autograde":  # stock nbgrader must use the instructor's copies
        return

    class NotInstalled(ModuleNotFoundError):
        """A package is missing. A notebook shows only the message."""

        def _render_traceback_(self) -> list[str]:
            return [str(self)]

    def require_pip(names: str) -> None:
        if not any(importlib.metadata.distributions(name="pip")):
            raise NotInstalled(
                f"This lesson needs {names}, and this Python has no pip to install with. "
                f'Run `uv pip install --python "{sys.executable}" pip` in a terminal, or install pip '
                "in your system's way, and then run this cell again."
            )

    missing = " ".join(name for name in kept if not importlib.util.find_spec(name))
    if missing:
        require_pip(missing)
        raise NotInstalled(f"Run `%pip install {missing}` in a new cell, and then this cell again.")

    folder = Path(tempfile.mkdtemp(prefix="cbow-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    code = json.loads(lzma.decompress(base64.b64decode(packed)))
    files = {folder / name: text.encode() for name, text in code.items()}
    files |= {Path(name): lzma.decompress(base64.b64decode(content)) for name, content in data.items()}
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    sys.path.insert(0, str(folder))
    for name in [name for name in sys.modules if name.partition(".")[0] in packages]:
        del sys.modules[name]  # another lesson's, which lacks this one's keys

    def gist(said: str) -> str:
        """pip's errors on one line, after its last failure to connect, which those errors do not mention."""
        lines = said.strip().splitlines()
        retries = [line for line in lines if "Retrying" in line]
        errors = [line for line in lines if line.lower().startswith("error")]
        return " ".join(retries[-1:] + (errors or lines[-1:]))

    def install(name: str) -> None:
        require_pip(name)
        print(f"This lesson needs {name}, so it is being installed. If a widget stays blank, reload the page.")
        pins = folder / "pins.txt"
        pins.write_text("".join(f"{package}=={importlib.metadata.version(package)}\n" for package in kept))
        command = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--retries=2"]
        command += ["--no-input", "--constraint", str(pins), *installable[name]]
        minutes = 15
        try:
            done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=60 * minutes)
        except subprocess.TimeoutExpired:
            raise NotInstalled(f"pip had not installed {name} after {minutes} minutes. Try again later.") from None
        if done.returncode:
            raise NotInstalled(f"pip could not install {name}. It said: {gist(done.stderr)}")
        if site.ENABLE_USER_SITE:  # pip may have made this folder just now
            site.addsitedir(site.getusersitepackages())
        importlib.invalidate_caches()

    class CourseInstaller:
        """The last finder of modules, which installs what the lesson lacks, and nothing that a library only tries."""

        def find_spec(self, name: str, *_: object) -> importlib.machinery.ModuleSpec | None:
            stack = [frame for frame, _ in traceback.walk_stack(sys._getframe(1))]
            callers = [frame for frame in stack if "importlib._bootstrap" not in frame.f_code.co_filename]
            importer = str((callers or stack)[0].f_globals.get("__name__")).partition(".")[0]
            if name not in installable or importer not in (*packages, "__main__"):
                return None
            install(name)
            return importlib.machinery.PathFinder.find_spec(name)

    sys.meta_path[:] = [finder for finder in sys.meta_path if type(finder).__name__ != CourseInstaller.__name__]
    sys.meta_path.append(CourseInstaller())
    print("The course is ready.")
