"""`caravan decode` beside python3-canmatrix, on a minute of a RAV4's whole bus.

Each is one process that loads the DBC file, reads the log and writes time,signal,value rows to a
file. The figure is CPU time; ours is the median of five runs. Both must give the same number of
rows. Run as a script, this file is the peer.
"""
import importlib
import statistics
import sys
from pathlib import Path

from report import CARAVAN, Result, data, measure


def decode_with_canmatrix(dbc: str, log: str) -> None:
    matrix = importlib.import_module("canmatrix.formats").loadp_flat(dbc)
    frames = {frame.arbitration_id.id: frame for frame in matrix.frames}
    print("time,signal,value")
    with open(log) as lines:
        for line in lines:
            stamp, _, text = line.split()
            identifier, payload = text.split("#")
            frame = frames.get(int(identifier, 16))
            if frame:
                signals = frame.decode(bytes.fromhex(payload)[:frame.size])
                sys.stdout.writelines(f"{stamp[1:-1]},{frame.name}.{name},{signal.phys_value}\n"
                                      for name, signal in signals.items())


def run(work: Path) -> list[Result]:
    dbc, log = data("can/toyota-rav4-2017/vehicle.dbc"), data("can/toyota-rav4-2017/drive.log")
    ours_s = statistics.median(
        measure([CARAVAN, "decode", "--dbc", dbc, log], stdout=work / "ours").cpu_s
        for _ in range(5))
    peer_s = measure([sys.executable, __file__, dbc, log], stdout=work / "peer").cpu_s
    our_rows, peer_rows = ((work / name).read_bytes().count(b"\n") for name in ("ours", "peer"))
    if our_rows != peer_rows:
        raise RuntimeError(f"we give {our_rows} rows, and canmatrix {peer_rows}")
    return [Result("CPU to decode the RAV4 log", ours_s * 1000, "ms", peer_s * 1000, "canmatrix",
                   min_ratio=50)]


if __name__ == "__main__":
    decode_with_canmatrix(*sys.argv[1:])
