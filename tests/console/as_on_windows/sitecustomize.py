"""On PYTHONPATH, this shows our own modules a Windows, also in child processes.

They see `sys.platform == "win32"`, and none of what Windows lacks. A library that is not known
to have a way of its own there may not import a POSIX module either.
"""

import builtins
import os
import sys
from types import SimpleNamespace

POSIX_MODULES = {"fcntl", "grp", "posix", "pty", "pwd", "resource", "syslog", "termios", "tty"}
POSIX_NAMES = {
    "os": "fork getuid geteuid killpg mkfifo nice openpty setsid sysconf uname O_NONBLOCK O_NOCTTY",
    "select": "epoll poll",
    "signal": "alarm pause pthread_sigmask setitimer SIGALRM SIGCHLD SIGHUP SIGKILL SIGPIPE",
    "socket": "AF_UNIX MSG_DONTWAIT",
    "sys": "",
}
CHOOSE_BY_PLATFORM = {"filelock", "joblib", "psutil", "serial", *sys.stdlib_module_names}
real_import = builtins.__import__


class OnWindows(SimpleNamespace):
    def __getattr__(self, name):
        if name in POSIX_NAMES[self.module.__name__].split():
            raise AttributeError(f"Windows has no {self.module.__name__}.{name}")
        return "win32" if name == "platform" else getattr(self.module, name)


def import_as_on_windows(name, globals=None, locals=None, fromlist=(), level=0):
    importer = (globals or {}).get("__name__", "").partition(".")[0]
    if name in POSIX_MODULES and not level and importer and importer not in CHOOSE_BY_PLATFORM:
        raise ModuleNotFoundError(f"Windows has no {name}, which {importer} imports")
    module = real_import(name, globals, locals, fromlist, level)
    return OnWindows(module=module) if importer == "chromaloop" and name in POSIX_NAMES else module


if os.name == "posix":
    builtins.__import__ = import_as_on_windows
