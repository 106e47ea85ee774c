"""IP bytes of live signals, against a peer that works as AWS IoT FleetWise does (mqtt_peer.py).

The real agent replays a real drive into the real server, through a relay that counts every datagram
both ways, lost ones too. Nothing is left out: handshakes, the catalog, health reports and replies.
Signals go at 1 Hz, with times to 10 ms, no dead band and no filter, flushed every 2 s. The replay
is sped up, which costs the same bytes, since the agent flushes and asks by the log's clock.

The peer then sends exactly the samples that the server exports. Loss is random, in each direction.
The RAV4's log is one minute long, so it is played 30 times in a row. That helps neither side: ours
starts afresh each minute, and the peer at each flush. The one minute alone is shown too, where the
handshake weighs much: with a catalog that is new to the server, and with one that it has.

A month is 30 days of 8 hours' driving. A backlog is the same drive, taken with the link down.
"""
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import mqtt_peer
from relay import Faults, Relay
from report import AGENT, Command, Result, Server, data, running, server

SPEED = 20
FLUSH_S = 2
LOSS = 0.1
MIN_RATIO_WITH_LOSS = 3
RAV4_LAP_S, RAV4_LAPS = 60, 30
MONTH_S = 30 * 8 * 3600
OUTAGE_S = 10   # of real time; ample for the agent to read a log at full speed
TIMEOUT_S = 900

# Continuous quantities that change throughout the drive: no switches, counters or checksums.
RAV4_SIGNALS = """
    WHEEL_SPEEDS.WHEEL_SPEED_FL WHEEL_SPEEDS.WHEEL_SPEED_FR WHEEL_SPEEDS.WHEEL_SPEED_RL
    WHEEL_SPEEDS.WHEEL_SPEED_RR SPEED.SPEED BODY_CONTROL_STATE_2.UI_SPEED ENGINE_RPM.RPM
    BRAKE_MODULE.BRAKE_PRESSURE GAS_PEDAL.GAS_PEDAL GAS_PEDAL.ETQREAL GAS_PEDAL.ETQLVSC
    KINEMATICS.ACCEL_X KINEMATICS.ACCEL_Y KINEMATICS.YAW_RATE PCM_CRUISE.ACCEL_NET
    PCM_CRUISE.NEUTRAL_FORCE STEER_ANGLE_SENSOR.STEER_ANGLE STEER_ANGLE_SENSOR.STEER_RATE
    STEER_TORQUE_SENSOR.STEER_TORQUE_DRIVER STEER_TORQUE_SENSOR.STEER_TORQUE_EPS
""".split()


@dataclass(frozen=True)
class Drive:
    name: str
    log: Path
    dbcs: list[Path]
    signals: list[str]   # globs
    min_ratio: float

    def config(self) -> str:
        sections = {"*": "off", **dict.fromkeys(self.signals, "1Hz")}
        return "[uplink]\nflush = 2s\nresolution = 10ms\n" + "".join(
            f"[signal {glob}]\nrate = {rate}\ndeadband = off\nfilter = off\n"
            for glob, rate in sections.items())


class Upload:
    """Sends a drive as a new vehicle, whose files go in `folder`."""

    def __init__(self, cloud: Server, drive: Drive, folder: Path, loss: float = 0,
                 as_backlog: bool = False):
        folder.mkdir()
        config, log = folder / "signals.conf", folder / "agent.log"
        config.write_text(drive.config())
        with Relay(("127.0.0.1", cloud.coap_port), Faults(loss=1 if as_backlog else loss)) as relay:
            command: Command = [
                AGENT, "--config", cloud.enroll(folder.name), "--config", config,
                "--server", relay.url, "--spool", folder / "spool", "--replay", drive.log,
                *(f"--dbc={dbc}" for dbc in drive.dbcs),
                "--speed", "max" if as_backlog else str(SPEED)]
            with running(command, log) as agent:
                if as_backlog:
                    time.sleep(OUTAGE_S)
                    relay.faults = Faults()
                if agent.wait(TIMEOUT_S) != 0:
                    raise RuntimeError(log.read_text())
        self.ip_bytes = relay.up.ip_bytes + relay.down.ip_bytes
        self.samples = folder / "samples.csv"
        self.samples.write_text(cloud.caravan("export", folder.name, "--measured"))
        self.rows = self.samples.read_text().splitlines()[1:]
        first_s, last_s = (float(self.rows[at].split(",")[0]) for at in (0, -1))
        self.flushes = (last_s - first_s) / FLUSH_S


def write_laps(lap: Path, log: Path) -> Path:
    lines = [line.removeprefix("(").split(".", 1) for line in lap.read_text().splitlines(True)]
    with open(log, "w") as file:
        for shift_s in range(0, RAV4_LAPS * RAV4_LAP_S, RAV4_LAP_S):
            file.writelines(f"({int(second) + shift_s}.{rest}" for second, rest in lines)
    return log


def against_peer(what: str, ours: Upload, loss: float = 0,
                 min_ratio: float | None = None) -> Result:
    peer_bytes = mqtt_peer.ip_bytes(ours.samples, loss, ours.samples.with_name("peer"))
    return Result(what, ours.ip_bytes / ours.flushes, "B a flush", peer_bytes / ours.flushes,
                  "MQTT", min_ratio=min_ratio)


def whole_drive(drive: Drive, work: Path) -> list[Result]:
    def upload(name: str, loss: float = 0, as_backlog: bool = False) -> Upload:
        with server(work / f"{name}-server") as cloud:   # one that has not seen the catalog
            return Upload(cloud, drive, work / name, loss, as_backlog)

    with ThreadPoolExecutor() as pool:
        live, lossy = pool.map(upload, ["live", "lossy"], [0, LOSS])
    backlog = upload("backlog", as_backlog=True)
    if not live.rows == lossy.rows == backlog.rows:
        raise RuntimeError(f"{drive.name}: the three uploads gave different samples")

    count = len(live.rows)
    clean = against_peer(f"{drive.name} ({count / live.flushes:.0f} samples a flush)", live,
                         min_ratio=drive.min_ratio)
    to_megabytes = MONTH_S / FLUSH_S / 1e6
    return [clean,
            against_peer(f"{drive.name}, {LOSS:.0%} loss", lossy, LOSS, MIN_RATIO_WITH_LOSS),
            Result(f"{drive.name}, a month", clean.ours * to_megabytes, "MB",
                   clean.peer and clean.peer * to_megabytes, "MQTT"),
            Result(f"{drive.name}, as a backlog", backlog.ip_bytes / count, "B a sample",
                   live.ip_bytes / count, "live", min_ratio=1)]


def one_minute(drive: Drive, work: Path) -> list[Result]:
    with server(work / "server") as cloud:
        return [against_peer(f"{drive.name}, one minute, catalog {state}",
                             Upload(cloud, drive, work / state)) for state in ("new", "known")]


def run(work: Path) -> list[Result]:
    mqtt_peer.require_namespaces()
    rav4, car = data("can/toyota-rav4-2017"), data("can/obd-gnss-car-2024")
    lap, dbcs = rav4 / "drive.log", [rav4 / "vehicle.dbc"]
    minutes = [Drive("RAV4, 20 signals", lap, dbcs, RAV4_SIGNALS, 4),
               Drive("RAV4, all signals", lap, dbcs, ["*"], 8)]
    laps = write_laps(lap, work / "laps.log")
    drives = [*(replace(drive, log=laps) for drive in minutes),
              Drive("obd-gnss-car-2024", car / "drive.log", [car / "vehicle.dbc", car / "gnss.dbc"],
                    ["*"], 4)]
    with ThreadPoolExecutor(len(drives) + len(minutes)) as pool:
        jobs = [pool.submit(method, drive, Path(tempfile.mkdtemp(dir=work)))
                for method, chosen in [(whole_drive, drives), (one_minute, minutes)]
                for drive in chosen]
        return [result for job in jobs for result in job.result()]
