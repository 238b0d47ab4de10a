"""What differs between Linux, macOS and Windows. No other module asks which of them it is on.

TANKSIM_PORTABLE=1 makes Linux do without what only it has, and so run the code that macOS runs.
"""

import _thread
import ctypes
import faulthandler
import io
import os
import signal
import socket
import struct
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from types import FrameType
from typing import Any

if sys.platform != "win32":
    import fcntl
    import resource

_AS_LINUX = sys.platform == "linux" and os.environ.get("TANKSIM_PORTABLE") != "1"
HAS_EPOLL = CAN_PIN_CORES = HAS_MANY_LOOPBACK_ADDRESSES = _AS_LINUX
CAN_FORK = _AS_LINUX  # on macOS that is unsafe once numpy is loaded
CAN_SAMPLE_NATIVE_CODE = sys.platform != "darwin"
# A Python that was built against old headers, as conda-forge's are, has no name for the option.
TCP_NOTSENT_LOWAT = {"linux": 25, "darwin": 0x201}.get(sys.platform)

OWN_GROUP: dict[str, Any]
"""Options of `Popen` that keep Ctrl-C from a child. `INTERRUPT` can then be sent to it alone."""
if sys.platform == "win32":
    OWN_GROUP = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    INTERRUPT = signal.CTRL_BREAK_EVENT
    HANG_UP_SIGNALS: list[signal.Signals] = []
    TRACEBACK_SIGNAL = 0
    _ALARM = signal.SIGABRT  # only as a number for Python's handler. No such signal is sent
    _THIS_PROCESS = ctypes.c_void_p(-1)
else:
    OWN_GROUP = {"process_group": 0}
    INTERRUPT = signal.SIGINT
    HANG_UP_SIGNALS = [signal.SIGHUP]
    TRACEBACK_SIGNAL = signal.SIGUSR1
    _ALARM = signal.SIGALRM

OnAlarm = Callable[[FrameType | None], object]


def write_utf8() -> None:
    """Before 3.15, Python on Windows gives a file or a pipe a code page that has few letters."""
    if sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ:
        os.environ["PYTHONIOENCODING"] = "utf-8"  # for children
        for stream in sys.stdout, sys.stderr:
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors=stream.errors)


# Child processes


def start_python(
    arguments: Sequence[str], connection: socket.socket, *, has_console: bool, **options: Any
) -> subprocess.Popen[bytes]:
    """It leads a group of its own, and finds `connection` with `connection_to_parent`."""
    if sys.platform == "win32":
        # A virtual environment's python.exe only starts the real one, which must get the socket.
        real = sys._base_executable  # type: ignore[attr-defined]
        if real != sys.executable:
            options["env"] = options["env"] | {"__PYVENV_LAUNCHER__": sys.executable}
        options |= OWN_GROUP
        options["creationflags"] |= 0 if has_console else subprocess.CREATE_NO_WINDOW
        child = subprocess.Popen([real, *arguments], stdin=subprocess.PIPE, **options)
        assert child.stdin
        with suppress(OSError), child.stdin:  # its death shows on the connection
            child.stdin.write(connection.share(child.pid))
        return child
    command = [sys.executable, *arguments]
    return subprocess.Popen(command, stdin=connection.fileno(), **OWN_GROUP, **options)


def connection_to_parent() -> socket.socket:
    """Standard input is empty afterwards."""
    if sys.platform == "win32":
        return socket.fromshare(sys.stdin.buffer.read())
    connection = socket.socket(fileno=os.dup(0))
    with open(os.devnull, "rb") as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), 0)
    return connection


def keep_children_in_group() -> None:
    """For `kill_group`. Windows needs a job for that, which ends them as this process ends."""
    if sys.platform == "win32":
        kernel, extended_limits, kill_on_close = ctypes.windll.kernel32, 9, 0x2000
        limits = (ctypes.c_uint64 * 18)(0, 0, kill_on_close)
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        kernel.SetInformationJobObject(job, extended_limits, limits, ctypes.sizeof(limits))
        kernel.AssignProcessToJobObject(job, _THIS_PROCESS)


def kill_group(leader: int) -> None:
    """A process that has not been waited for, and those that it has started."""
    if sys.platform == "win32":
        with suppress(OSError):  # it has ended
            os.kill(leader, signal.SIGTERM)
    else:
        with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group of zombies
            os.killpg(leader, signal.SIGKILL)


def selectable_pipe() -> tuple[io.RawIOBase, int]:
    """The end to read, which a selector can wait for, and the descriptor of the end to write."""
    reading, writing = os.pipe()
    if sys.platform == "win32":  # where only a socket can be selected
        ours, theirs = socket.socketpair()

        def relay() -> None:
            with suppress(OSError), io.FileIO(reading) as pipe, theirs:
                while data := pipe.read(1 << 16):
                    theirs.sendall(data)

        threading.Thread(target=relay, daemon=True).start()
        with ours:
            return ours.makefile("rb", buffering=0), writing
    return io.FileIO(reading), writing


def continue_when_closed(connection: socket.socket) -> None:
    """A process that is stopped could not see its parent die.

    POSIX continues it only if its new parent is in another session, which a container's is not.
    """
    if sys.platform == "linux" and _AS_LINUX:
        fcntl.fcntl(connection, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(connection, fcntl.F_SETSIG, signal.SIGCONT)
        fcntl.fcntl(connection, fcntl.F_SETFL, fcntl.fcntl(connection, fcntl.F_GETFL) | os.O_ASYNC)


# Signals and timers


@cache
def interrupt_when_console_closes(first: Callable[[], object] = lambda: None) -> object:
    """On Windows that, or Ctrl-Break, then acts as Ctrl-C. The cache keeps the handler alive."""
    if sys.platform == "win32":
        ctrl_break, close = 1, 2

        def handle(event: int) -> bool:
            if event in (ctrl_break, close):
                first()
                signal.raise_signal(signal.SIGINT)
            if event == close:
                time.sleep(60)  # Windows ends the process when this returns, or after 5 s
            return event == ctrl_break

        handler = ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_ulong)(handle)
        ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, True)
        return handler
    return None


def tracebacks_on_signal() -> int | None:
    """A pipe to which TRACEBACK_SIGNAL makes the main thread write where it is, never waiting."""
    if sys.platform == "win32":
        reading = None
    else:
        reading, writing = os.pipe()
        os.set_blocking(writing, False)
        faulthandler.register(TRACEBACK_SIGNAL, file=writing, all_threads=False)
    return reading


def may_use_alarm() -> bool:
    is_main_thread = threading.current_thread() is threading.main_thread()
    return is_main_thread and signal.getsignal(_ALARM) is signal.SIG_DFL


@contextmanager
def alarm_every(seconds: float, handle: OnAlarm) -> Iterator[None]:
    """On Windows an alarm does not end a wait, and those that were missed all come after it."""
    with ExitStack() as undo:
        undo.callback(signal.signal, _ALARM, signal.SIG_DFL)
        if sys.platform == "win32":
            due: list[None] = []

            def ring() -> None:
                due.append(None)
                _thread.interrupt_main(_ALARM)

            def handle_all(_: int, frame: FrameType | None) -> None:
                count = len(due)
                due.clear()
                for _ in range(count):
                    handle(frame)

            signal.signal(_ALARM, handle_all)
            undo.enter_context(repeating_in_thread(seconds, ring))
        else:
            signal.signal(_ALARM, lambda _, frame: handle(frame))
            signal.setitimer(signal.ITIMER_REAL, seconds, seconds)
            undo.callback(signal.setitimer, signal.ITIMER_REAL, 0)
        yield


@contextmanager
def repeating_in_thread(seconds: float, action: Callable[[], object]) -> Iterator[None]:
    is_over = threading.Event()

    def repeat() -> None:
        while not is_over.wait(seconds):
            action()

    (thread := threading.Thread(target=repeat, name="watchdog", daemon=True)).start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()


@cache
def use_fine_timer() -> None:
    """Windows otherwise ends a wait only every 15.6 ms, which is most of a tick."""
    if sys.platform == "win32":
        ctypes.windll.winmm.timeBeginPeriod(1)
        # Windows 11 takes that back from a process whose window is hidden, unless it opts out.
        power_throttling = timer_resolution = 4
        opt_out = (ctypes.c_ulong * 3)(1, timer_resolution, 0)  # version, which, and their state
        ctypes.windll.kernel32.SetProcessInformation(
            _THIS_PROCESS, power_throttling, opt_out, ctypes.sizeof(opt_out)
        )


# Limits, cores and accounting


def allow_many_sockets() -> None:
    """The usual soft limit, 1,024 descriptors or on macOS 256, is far below what a core serves."""
    if sys.platform != "win32":
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 1 << 20 if hard == resource.RLIM_INFINITY else min(hard, 1 << 20)
        while wanted > soft:
            with suppress(ValueError, OSError):  # macOS refuses more than a limit of its own
                return resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
            wanted //= 2
    return None


def limit_memory(most_bytes: int) -> None:
    """Of data, and not of addresses, of which numerical libraries reserve more than they use."""
    if sys.platform == "linux":  # no other counts mapped memory as data
        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if soft == resource.RLIM_INFINITY or soft > most_bytes:
            resource.setrlimit(resource.RLIMIT_DATA, (most_bytes, hard))


def lower_priority() -> None:
    if sys.platform == "win32":
        below_normal = subprocess.BELOW_NORMAL_PRIORITY_CLASS
        ctypes.windll.kernel32.SetPriorityClass(_THIS_PROCESS, below_normal)
    else:
        os.nice(5)


def usable_cores() -> list[int]:
    if sys.platform == "linux" and _AS_LINUX:
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


def pin(pid: int, cores: Sequence[int]) -> None:
    if sys.platform == "linux" and _AS_LINUX:
        os.sched_setaffinity(pid, cores)


def cpu_seconds(pid: int) -> float:
    """psutil counts in hundredths of a second. Linux has a clock for each process, by its id."""
    if sys.platform == "linux" and _AS_LINUX:
        return time.clock_gettime(~pid << 3 | 2)
    import psutil

    times = psutil.Process(pid).cpu_times()
    return times.user + times.system


def count_descriptors(pid: int) -> int:
    import psutil

    if sys.platform == "win32":
        return psutil.Process(pid).num_handles()
    return psutil.Process(pid).num_fds()


def allow_sampling_by(pid: int) -> None:
    """Many Linux systems let only its ancestors look into a process, unless it names another."""
    if sys.platform == "linux":
        set_ptracer = 0x59616D61
        ctypes.CDLL(None).prctl(set_ptracer, ctypes.c_ulong(pid), 0, 0, 0)


def enter_own_network(near: str, far: str) -> int:
    """Leave the machine's network for one with a single link, whose packets this descriptor has."""
    if sys.platform == "linux":
        new_network, new_user, libc = 0x40000000, 0x10000000, ctypes.CDLL(None, use_errno=True)
        if libc.unshare(new_network) and libc.unshare(new_network | new_user):
            raise OSError(os.strerror(ctypes.get_errno()))
        make_device, set_address, set_peer, set_flags = 0x400454CA, 0x8916, 0x8918, 0x8914
        bare_ip_packets, up = 0x1001, 1
        device = os.open("/dev/net/tun", os.O_RDWR)
        fcntl.ioctl(device, make_device, struct.pack("16sH22x", b"link", bare_ip_packets))
        with socket.socket() as control:
            for request, address in (set_address, near), (set_peer, far):
                fields = b"link", socket.AF_INET, socket.inet_aton(address)
                fcntl.ioctl(control, request, struct.pack("16sH2x4s16x", *fields))
            for name in b"lo", b"link":
                fcntl.ioctl(control, set_flags, struct.pack("16sH22x", name, up))
        return device
    raise OSError("only Linux has them")
