"""A QEMU guest with SocketCAN: vcan, and can0 and can1 on one emulated bus.

It shares a folder with the host, as /host, and reaches the host's loopback as HOST_ADDRESS.
"""
import queue
import re
import subprocess
import threading

from paths import RELEASE

HOST_ADDRESS = "10.0.2.2"
TIMEOUT_S = 240

MACHINES = {
    "amd64": ("qemu-system-x86_64", "ttyS0"),
    "arm64": ("qemu-system-aarch64 -M virt -cpu cortex-a53", "ttyAMA0"),
}


def guest_folder(arch):
    return RELEASE / "vm" / arch


def qemu_command(arch, shared):
    program, console = MACHINES[arch]
    guest = guest_folder(arch)
    share = "local,security_model=none,multidevs=remap"
    return program.split() + [
        "-accel", "tcg", "-m", "384", "-nodefaults", "-display", "none", "-no-reboot",
        "-serial", "stdio", "-kernel", guest / "kernel", "-initrd", guest / "initrd",
        "-append", f"console={console} quiet panic=-1 no_timer_check cryptomgr.notests",
        "-virtfs", f"{share},mount_tag=root,readonly=on,path={guest / 'root'}",
        "-virtfs", f"{share},mount_tag=host,path={shared}",
        "-netdev", "user,id=net,ipv6=off", "-device", "virtio-net-pci,netdev=net,romfile=",
        "-object", "can-bus,id=bus",
        "-device", "kvaser_pci,canbus=bus", "-device", "kvaser_pci,canbus=bus",
    ]


class Machine:
    def __init__(self, arch, shared):
        self.shared = shared
        self.scripts = 0
        self.console = []
        self.ends = queue.Queue()
        self.qemu = subprocess.Popen(qemu_command(arch, shared), stdin=subprocess.PIPE,
                                     stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                                     text=True, errors="replace")
        threading.Thread(target=self.read_console, daemon=True).start()

    def read_console(self):
        for line in self.qemu.stdout:
            self.console.append(line)
            if ended := re.search(r"ended \w+ (\d+)", line):
                self.ends.put(int(ended[1]))
        self.ends.put(None)

    def wait_for_status(self):
        try:
            status = self.ends.get(timeout=TIMEOUT_S)
        except queue.Empty:
            self.stop()
            status = None
        assert status is not None, "the guest has ended or hangs:\n" + "".join(self.console[-40:])
        return status

    def run(self, script):
        """Runs shell commands in /host. Gives their output, and fails where one of them does."""
        self.scripts += 1
        name = f"script{self.scripts}"
        (self.shared / f"{name}.sh").write_text(script)
        print(name, file=self.qemu.stdin, flush=True)
        status = self.wait_for_status()
        output = (self.shared / f"{name}.out").read_text(errors="replace")
        assert status == 0, f"{script}\nended with {status}:\n{output}"
        return output

    def stop(self):
        self.qemu.kill()
        self.qemu.wait()
