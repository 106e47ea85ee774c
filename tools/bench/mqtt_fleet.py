"""The peer of the scale benchmark: what real mosquitto spends to relay a fleet's messages.

Each client has a TLS connection with a pre-shared key, and publishes at QoS 1; one subscriber takes
everything. The broker keeps its queues in memory, and syncs nothing while it is measured.
"""
import getpass
import secrets
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

from report import BUILD, cpu_seconds, free_port, running, wait_until

CLIENTS_A_PROCESS = 5000  # each takes three open files
WARM_UP_S = 4


class Clients(subprocess.Popen[str]):
    def __init__(self, *arguments: object):
        super().__init__([BUILD / "tools/bench/mqtt_fleet", *map(str, arguments)], text=True,
                         stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        if not self._answer():
            raise RuntimeError("the MQTT clients could not connect")

    def _answer(self) -> str:
        assert self.stdout
        return self.stdout.readline()

    def messages(self) -> int:
        print(file=self.stdin, flush=True)
        return int(self._answer())


def cpu_us_a_message(work: Path, clients: int, size: int, period_ms: int, seconds: float) -> float:
    port, key, log = free_port(), secrets.token_hex(16), work / "mosquitto.log"
    (work / "keys").write_text("".join(f"{number}:{key}\n" for number in range(clients + 1)))
    (work / "mosquitto.conf").write_text(
        f"user {getpass.getuser()}\npersistence true\npersistence_location {work}/\n"
        f"max_queued_messages 0\nmax_inflight_messages 0\nset_tcp_nodelay true\n"
        f"connection_messages false\nlistener {port} 127.0.0.1\npsk_hint fleet\n"
        f"psk_file {work}/keys\nuse_identity_as_username true\n")
    command = ["prlimit", f"--nofile={clients + 100}", "/usr/sbin/mosquitto", "-c",
               f"{work}/mosquitto.conf"]
    with running(command, log) as broker, ExitStack() as started:
        wait_until(lambda: " running" in log.read_text(), "mosquitto")
        subscriber = started.enter_context(Clients(port, key, clients, 1, 0, 0))
        for first in range(0, clients, CLIENTS_A_PROCESS):
            count = min(CLIENTS_A_PROCESS, clients - first)
            started.enter_context(Clients(port, key, first, count, size, period_ms))
        time.sleep(WARM_UP_S)
        cpu_s, relayed = -cpu_seconds(broker.pid), -subscriber.messages()
        time.sleep(seconds)
        cpu_s, relayed = cpu_s + cpu_seconds(broker.pid), relayed + subscriber.messages()
    if relayed < 0.95 * clients * seconds * 1000 / period_ms:
        raise RuntimeError(f"mosquitto relayed only {relayed} messages in {seconds:g} s")
    return cpu_s / relayed * 1e6
