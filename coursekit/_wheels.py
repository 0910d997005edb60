"""Downloading one wheel through pip, which knows this computer's mirror, proxy and certificates."""

import importlib.metadata
import os
import re
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from coursekit import _pip_settings
from coursekit._failures import Cache, FetchFailure, Server, cause_in, quoted

# We only unpack a wheel, so every computer asks for the same one, whether or not it could install it.
_ONE_WHEEL = ("--no-deps", "--implementation=cp", "--python-version=3.11", "--platform=manylinux_2_28_x86_64")
_NEVER_BUILD = "--only-binary=:all:"  # pip would run a source archive's code, just to learn its name
# Short of -vv, pip says "No matching distribution" whatever kept it from the index.
_UNATTENDED = ("-vv", "--no-input", "--no-color", "--progress-bar=off", "--disable-pip-version-check", "--no-cache-dir")

INDEX = Server(
    "the package index",
    certificate_setting="PIP_CERT",
    credentials_mend="Put your name and token in pip's index-url, or in ~/.netrc.",
)
ALTERED = "The file that came is not the one that was published: its checksum differs. Try again, or another index."


def download(requirement: str, scratch: Path, cache: Cache, seconds: float) -> Path:
    """Download the wheel of a `name==version` into a scratch folder of the cache, or raise a FetchFailure."""
    pip = [_python_with_pip(scratch, cache, seconds), "-m", "pip"]
    listing = _run([*pip, "config", "list"], _pip_settings.listing_environment(), seconds)
    if listing.returncode:
        raise FetchFailure(f"pip could not read its settings. It said: {quoted(listing.stdout + listing.stderr)}")

    environment = _pip_settings.download_environment(listing.stdout)
    environment["TMPDIR"] = str(scratch)  # so a full disk is the cache's, and a stopped pip leaves nothing
    command = [*pip, "download", *_UNATTENDED, *_ONE_WHEEL, _NEVER_BUILD, f"--dest={scratch}", requirement]
    done = _run(command, environment, seconds)
    if done.returncode:
        raise FetchFailure(_why_pip_failed(done, environment, cache))
    (wheel,) = scratch.glob("*.whl")
    return wheel


def _run(command: list[str], environment: Mapping[str, str], seconds: float) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=seconds,
        )
    except subprocess.TimeoutExpired:
        raise FetchFailure(
            f"pip had not finished after {seconds:g} seconds. Try again later, or on a faster network."
        ) from None


def _python_with_pip(scratch: Path, cache: Cache, seconds: float) -> str:
    """This Python, or a throwaway environment if it has no pip, as those that uv makes have not."""
    # Not `find_spec`: before Python 3.12, setuptools takes that for a run of pip, and can then never be imported.
    if any(importlib.metadata.distributions(name="pip")):
        return sys.executable
    folder = scratch / "pip"
    python = str(folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
    # In two steps, since venv hides what ensurepip said.
    for command in ([sys.executable, "-m", "venv", "--without-pip", str(folder)], [python, "-m", "ensurepip"]):
        done = _run(command, os.environ, seconds)
        if done.returncode:
            raise FetchFailure(_why_there_is_no_pip(done.stdout + done.stderr, cache))
    return python


def _why_there_is_no_pip(said: str, cache: Cache) -> str:
    mend = "Install it, with `uv pip install pip` or your system's package (on Debian, python3-venv)."
    if re.search(r"No module named '?(ensurepip|venv)|ensurepip is disabled", said):
        return f"This Python has neither pip nor ensurepip, and the download needs pip. {mend}"
    unknown = f"This Python has no pip. {mend} Making one for the download failed: {quoted(_last_line(said))}"
    return cause_in(said, INDEX, cache) or unknown


def _why_pip_failed(done: subprocess.CompletedProcess[str], environment: Mapping[str, str], cache: Cache) -> str:
    unread_pages = re.findall(r"Could not fetch URL .*", done.stdout)
    troubles = [line for line in unread_pages if "404 Client Error" not in line]
    said = "\n".join([*troubles, done.stderr])
    if "DO NOT MATCH THE HASHES" in said or re.search(r"Wheel .* is invalid", said):
        return ALTERED
    index = INDEX
    for name in ("CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"):
        if environment.get(name):  # it overrules PIP_CERT in some versions of pip
            index = replace(INDEX, certificate_setting=f"PIP_CERT and {name}")
    cause = cause_in(said, index, cache)
    if cause:
        return cause
    if "is not a trusted or secure host" in said:
        return "pip ignores its index, whose address is not https. Use https, or name the host in PIP_TRUSTED_HOST."
    if troubles:
        return f"pip said: {quoted(troubles[0])}"
    if "No matching distribution" not in said:
        return f"pip said: {quoted(_complaint(done))}"
    if "Ignoring indexes" in done.stdout:
        return "pip is set to use no index (no-index), and its find-links lack this release. Unset PIP_NO_INDEX."
    address = quoted(environment.get("PIP_INDEX_URL", "pypi.org"))
    return f"The package index, {address}, has no wheel of this release. Set PIP_INDEX_URL to one that has."


def _complaint(done: subprocess.CompletedProcess[str]) -> str:
    """The line in which pip gives its reason: its first error, or the end of a traceback."""
    errors = re.findall(r"^(?:ERROR|error): .*", done.stderr, re.MULTILINE)
    if errors and "ERROR: Exception:" not in errors:
        return errors[0]
    return _last_line(done.stderr) or _last_line(done.stdout)


def _last_line(said: str) -> str:
    return said.strip().rpartition("\n")[2]
