"""IP bytes of live signals, against a peer that works as AWS IoT FleetWise does (mqtt_peer.py).

The real agent replays a real drive into the real server, through a relay that counts every datagram
both ways, lost ones too. Nothing is left out: handshakes, the catalog, health reports and replies.
Signals go at 1 Hz, with times to 10 ms, no dead band and no filter, flushed every 2 s. The replay
is sped up, which costs the same bytes, since the agent flushes and asks by the log's clock.

The peer then sends exactly the samples that the server exports. Loss is random, in each direction.
The RAV4's log is one minute long, so it is played 30 times in a row. That helps neither side: ours
starts afresh each minute, and the peer at each flush. The one minute alone is shown too.

A month is 30 days of 8 hours' driving. A backlog is the same drive, taken with the link down.
"""
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import mqtt_peer
from relay import Faults, Relay
from report import AGENT, Command, Result, data, running, server

SPEED = 20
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
    min_ratio: float | None

    def config(self) -> str:
        sections = {"*": "off", **dict.fromkeys(self.signals, "1Hz")}
        return "[uplink]\nflush = 2s\nresolution = 10ms\n" + "".join(
            f"[signal {glob}]\nrate = {rate}\ndeadband = off\nfilter = off\n"
            for glob, rate in sections.items())


@dataclass(frozen=True)
class Upload:
    ip_bytes: int
    samples: Path

    def rows(self) -> list[str]:
        return self.samples.read_text().splitlines()[1:]


def write_laps(lap: Path, log: Path) -> Path:
    lines = [line.removeprefix("(").split(".", 1) for line in lap.read_text().splitlines(True)]
    with open(log, "w") as file:
        for shift_s in range(0, RAV4_LAPS * RAV4_LAP_S, RAV4_LAP_S):
            file.writelines(f"({int(second) + shift_s}.{rest}" for second, rest in lines)
    return log


def upload(drive: Drive, work: Path, loss: float = 0, as_backlog: bool = False) -> Upload:
    """To a server of its own, which has not seen the catalog."""
    work.mkdir()
    config, log, samples = work / "signals.conf", work / "agent.log", work / "samples.csv"
    config.write_text(drive.config())
    faults = Faults(loss=1 if as_backlog else loss)
    with server(work / "server") as cloud, Relay(("127.0.0.1", cloud.coap_port), faults) as relay:
        command: Command = [
            AGENT, "--config", cloud.enroll("car"), "--config", config, "--server", relay.url,
            "--spool", work / "spool", "--replay", drive.log,
            "--speed", "max" if as_backlog else str(SPEED), *(f"--dbc={dbc}" for dbc in drive.dbcs)]
        with running(command, log) as agent:
            if as_backlog:
                time.sleep(OUTAGE_S)
                relay.faults = Faults()
            if agent.wait(TIMEOUT_S) != 0:
                raise RuntimeError(log.read_text())
        samples.write_text(cloud.caravan("export", "car", "--measured"))
    return Upload(relay.up.ip_bytes + relay.down.ip_bytes, samples)


def require_same(first: Upload, second: Upload) -> None:
    if not first.rows() or first.rows() != second.rows():
        raise RuntimeError(f"{first.samples} and {second.samples} differ, or are empty")


def compare(drive: Drive, work: Path) -> list[Result]:
    def both_sides(loss: float) -> tuple[Upload, int]:
        folder = work.with_name(f"{work.name}-loss{loss:g}")
        ours = upload(drive, folder, loss)
        return ours, mqtt_peer.ip_bytes(ours.samples, loss, folder / "peer")

    with ThreadPoolExecutor() as pool:
        (live, peer), (lossy, lossy_peer) = pool.map(both_sides, [0, LOSS])
    require_same(live, lossy)
    rows = live.rows()
    duration_s = float(rows[-1].split(",")[0]) - float(rows[0].split(",")[0])
    flushes, months = duration_s / 2, duration_s / MONTH_S
    results = [
        Result(f"{drive.name} ({len(rows) / flushes:.0f} samples a flush)", live.ip_bytes / flushes,
               "B a flush", peer / flushes, "MQTT", min_ratio=drive.min_ratio),
        Result(f"{drive.name}, {LOSS:.0%} loss", lossy.ip_bytes / flushes, "B a flush",
               lossy_peer / flushes, "MQTT", min_ratio=drive.min_ratio and MIN_RATIO_WITH_LOSS)]
    if drive.min_ratio is None:
        return results

    backlog = upload(drive, work.with_name(f"{work.name}-backlog"), as_backlog=True)
    require_same(live, backlog)
    return results + [
        Result(f"{drive.name}, a month", live.ip_bytes / months / 1e6, "MB", peer / months / 1e6,
               "MQTT"),
        Result(f"{drive.name}, as a backlog", backlog.ip_bytes / len(rows), "B a sample",
               live.ip_bytes / len(rows), "live", min_ratio=1)]


def run(work: Path) -> list[Result]:
    mqtt_peer.require_namespaces()
    rav4, car = data("can/toyota-rav4-2017"), data("can/obd-gnss-car-2024")
    laps, rav4_dbcs = write_laps(rav4 / "drive.log", work / "laps.log"), [rav4 / "vehicle.dbc"]
    drives = [
        Drive("RAV4, 20 signals", laps, rav4_dbcs, RAV4_SIGNALS, 4),
        Drive("RAV4, all signals", laps, rav4_dbcs, ["*"], 8),
        Drive("obd-gnss-car-2024", car / "drive.log", [car / "vehicle.dbc", car / "gnss.dbc"],
              ["*"], 4),
        Drive("RAV4, 20 signals, first minute", rav4 / "drive.log", rav4_dbcs, RAV4_SIGNALS, None),
        Drive("RAV4, all signals, first minute", rav4 / "drive.log", rav4_dbcs, ["*"], None),
    ]
    with ThreadPoolExecutor(len(drives)) as pool:
        jobs = [pool.submit(compare, drive, work / f"drive{index}")
                for index, drive in enumerate(drives)]
        return [result for job in jobs for result in job.result()]
