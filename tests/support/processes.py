"""Watching and stopping the processes that a test has started."""

import ctypes
import signal
import sys
from pathlib import Path

import psutil

CTRL_C, CTRL_BREAK, CONSOLE_CLOSED = range(3)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def python_of(child):
    """On Windows, a virtual environment's python.exe only starts the real one."""
    process = psutil.Process(child.pid)
    is_launcher = sys.platform == "win32" and Path(process.cmdline()[0]).parent.name == "Scripts"
    return process.children()[0] if is_launcher else process


def send_console_event(child, event):
    """As Windows does, by a new thread in the process. Its own call can send no closing."""
    kernel, pointer, all_access = ctypes.WinDLL("kernel32"), ctypes.c_void_p, 0x1FFFFF
    handle = pointer(kernel.OpenProcess(all_access, False, python_of(child).pid))
    routine = ctypes.windll.kernelbase.CtrlRoutine
    thread = kernel.CreateRemoteThread(handle, None, pointer(0), routine, pointer(event), 0, None)
    kernel.CloseHandle(pointer(thread)), kernel.CloseHandle(handle)


def interrupt(child):
    """As Ctrl-C does."""
    if sys.platform == "win32":
        send_console_event(child, CTRL_C)
    else:
        child.send_signal(signal.SIGINT)
