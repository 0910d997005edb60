"""The error for a text that cannot be had, and the causes that pip's, urllib's and the model hub's messages show."""

import errno
import os
import re
import traceback
import urllib.parse
import urllib.request
from dataclasses import dataclass
from pathlib import Path

from checker.notebook.short_errors import Refused

_LONGEST_QUOTE = 400
_CREDENTIALS_IN_URL = re.compile(r"(?<=://)[^/\s]+@")

_FULL = r"No space left on device|Disk quota exceeded|not enough space on the disk"
_PROXY = r"ProxyError|Tunnel connection failed|Proxy Authentication Required|SOCKS support|connect to proxy"
_CERTIFICATE = r"CERTIFICATE_VERIFY_FAILED|SSLCertVerificationError"
_UNRESOLVED = r"gaierror|Name or service not known|name resolution|nodename nor servname|getaddrinfo failed"
_NO_ROUTE = r"Network is (unreachable|down)|No route to host|unreachable (network|host)"
_REFUSED = r"Connection refused|actively refused"
_SILENT = r"timed out|(Read|Connect)Timeout|didn't respond within"
_BROKEN = r"Connection reset|RemoteDisconnected|IncompleteRead|Server disconnected|incomplete-download|without a reply"
# As pip, urllib and httpx word an answer's status.
_STATUS = re.compile(
    r"(?:HTTP [Ee]rror |too many |(?:Client|Server) error ')(\d{3})\b|\b(\d{3}) (?:Client|Server) Error"
)


class TextError(Refused, ValueError):
    """A text cannot be used. The message says why and what to do, and a notebook shows nothing else."""


@dataclass(frozen=True)
class Cache:
    """The folder that a fetch writes to, and the environment variable that moves it."""

    folder: Path
    setting: str = "CBOW_CACHE"


class FetchFailure(Exception):
    """A fetch failed. The message gives the cause and the mend, and the caller adds what was being fetched."""


@dataclass(frozen=True)
class Server:
    """The other end of a fetch, as a message speaks of it."""

    name: str
    certificate_setting: str = "SSL_CERT_FILE"
    credentials_mend: str = "Ask whoever runs your network."
    behind_proxy: bool = False  # only pip says by itself that it was the proxy that it could not reach

    @classmethod
    def at(cls, url: str) -> "Server":
        parts = urllib.parse.urlsplit(url)
        host = parts.hostname or url
        has_proxy = parts.scheme in urllib.request.getproxies()
        return cls(host, behind_proxy=has_proxy and not urllib.request.proxy_bypass(host))


def cause_of(error: BaseException, server: Server, cache: Cache) -> str:
    """Why a download into `cache` raised this error, and the mend. An error that we do not know is quoted."""
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in chain:
        chain.append(link)
        link = link.__cause__ or link.__context__
    for link in chain:
        if isinstance(link, OSError) and _came_from(cache, link):
            return cache_trouble(link, cache)
    messages = ["".join(traceback.format_exception_only(link)) for link in chain]
    return cause_in("".join(messages), server, cache) or f"The error was: {quoted(messages[0])}"


def cause_in(said: str, server: Server, cache: Cache) -> str | None:
    """The cause and the mend that a failed download's messages show, or None if they show none that we know."""
    if re.search(_FULL, said):
        return _full(cache)
    if re.search(_CERTIFICATE, said):
        return _untrusted(said, server)
    is_unreachable = re.search(f"{_UNRESOLVED}|{_NO_ROUTE}|{_REFUSED}", said)
    if re.search(_PROXY, said) or (server.behind_proxy and is_unreachable):
        return (
            f"The proxy cannot be reached, or did not let us through to {server.name}. "
            "Check its address and password, which are usually in HTTPS_PROXY."
        )
    return _connection_trouble(said, server) or _bad_answer(said, server)


def cache_trouble(error: OSError, cache: Cache) -> str:
    """Why the cache could not be written, and the mend."""
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return _full(cache)
    return f"The cache, {cache.folder}, cannot be written ({error.strerror}). Set {cache.setting} to another folder."


def quoted(said: str) -> str:
    """Another program's words, on one short line and without any password that a URL holds."""
    line = " ".join(said.split())
    line = _CREDENTIALS_IN_URL.sub("", line)
    if len(line) > _LONGEST_QUOTE:
        line = f"{line[:_LONGEST_QUOTE]}…"
    return f'"{line}"'


def _came_from(cache: Cache, error: OSError) -> bool:
    """Whether an error is the cache's. A firewall can deny permission too, but names no path to or in the cache."""
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EROFS):
        return True
    if error.errno is None or not isinstance(error.filename, str | os.PathLike):
        return False
    path = Path(error.filename).absolute()
    folder = cache.folder.absolute()
    return path.is_relative_to(folder) or folder.is_relative_to(path)


def _full(cache: Cache) -> str:
    return f"There is no room left in the cache, {cache.folder}. Free some, or set {cache.setting} to another folder."


def _untrusted(said: str, server: Server) -> str:
    reason = re.search(r"certificate verify failed: ([\w -]+)", said)
    detail = f" ({reason[1].strip()})" if reason else ""
    return (
        f"This computer does not trust the certificate of {server.name}{detail}. "
        f"If your network has certificates of its own, set {server.certificate_setting} to their file."
    )


def _connection_trouble(said: str, server: Server) -> str | None:
    if re.search(_UNRESOLVED, said):
        return (
            f"The name of {server.name} could not be looked up, so this computer is offline or the address is wrong. "
            "Connect, and try again."
        )
    if re.search(_NO_ROUTE, said):
        return f"No network leads to {server.name}. Connect, and try again."
    if re.search(_REFUSED, said):
        return f"The connection to {server.name} was refused. Check its address, or try again later."
    if re.search(_SILENT, said):
        return f"The connection to {server.name} timed out. Try again later, or on another network."
    if re.search(_BROKEN, said):
        return f"The connection to {server.name} broke off. Try again."
    return None


def _bad_answer(said: str, server: Server) -> str | None:
    statuses = {int(match[1] or match[2]) for match in _STATUS.finditer(said)}
    if 401 in statuses:
        return f"Credentials are missing or wrong for {server.name} (HTTP 401). {server.credentials_mend}"
    if 403 in statuses:
        return f"Access to {server.name} is forbidden (HTTP 403). {server.credentials_mend}"
    for status in sorted(statuses):
        if status == 429 or status >= 500:
            return f"There is a fault or too much traffic at {server.name} (HTTP {status}). Try again later."
    return None
