"""A CAN bus without SocketCAN, for an agent that has `[can can0] socket = PATH`."""
import contextlib
import itertools
import socket
import struct
import threading

DBC = """VERSION ""
BU_: ECU
BO_ 256 Wheels: 8 ECU
 SG_ Speed : 0|8@1+ (1,0) [0|255] "km/h" ECU
BO_ 512 Engine: 8 ECU
 SG_ Rpm : 0|8@1+ (10,0) [0|2550] "1/min" ECU
"""


class LiveBus:
    """Sends both of DBC's messages 20 times a second, and keeps what the agent sends back."""

    def __init__(self, path):
        self.path, self.transmitted = path, []
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.socket.bind(f"{path}.peer")
        self.socket.setblocking(False)
        self.closing = threading.Event()
        self.thread = threading.Thread(target=self.run)
        self.thread.start()

    def run(self):
        for turn in itertools.count():
            with contextlib.suppress(OSError):  # the agent is not there, or is behind
                for identifier in (0x100, 0x200):
                    frame = struct.pack("=IB3xB7x", identifier, 8, abs(turn % 200 - 100))
                    self.socket.sendto(frame, str(self.path))
            with contextlib.suppress(BlockingIOError):
                self.transmitted.append(self.socket.recv(100))
            if self.closing.wait(0.05):
                return

    def close(self):
        self.closing.set()
        self.thread.join()
        self.socket.close()
