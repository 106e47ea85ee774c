"""Tracks in the archive's column codec, against `xz -9e` on the same fixes as CSV.

A fix is a valid RMC sentence's time, to 10 ms, and its position, to a millionth of a degree. Time,
latitude and longitude are each one column (column_size.c), which is decoded again and compared.
"""
import lzma
import subprocess
from datetime import datetime, timezone
from decimal import Decimal
from pathlib import Path

from report import BUILD, Result, data

TRACKS = ["obd-gnss-car-2021/gnss.nmea", "obd-gnss-car-2021/gnss2.nmea",
          "obd-gnss-car-2024/gnss.nmea"]


def microdegrees(text: str, hemisphere: str) -> int:
    degrees, minutes = divmod(Decimal(text), 100)
    return round((degrees + minutes / 60) * 1_000_000) * (-1 if hemisphere in "SW" else 1)


def fix_of(fields: list[str]) -> tuple[int, int, int]:
    time = datetime.strptime(fields[9] + fields[1], "%d%m%y%H%M%S.%f").replace(tzinfo=timezone.utc)
    return (round(time.timestamp() * 100) * 10_000, microdegrees(fields[3], fields[4]),
            microdegrees(fields[5], fields[6]))


def column_size(values: tuple[int, ...]) -> int:
    return int(subprocess.run([BUILD / "tools/bench/column_size"], check=True, text=True,
                              input="".join(f"{value}\n" for value in values),
                              stdout=subprocess.PIPE).stdout)


def measure_track(name: str) -> Result:
    sentences = [line.split(",") for line in data(f"can/{name}").read_text().splitlines()]
    fixes = [fix_of(fields) for fields in sentences
             if fields[0].endswith("RMC") and fields[2] == "A"]
    csv = "".join(f"{time / 1e6:.2f},{lat / 1e6:.6f},{lon / 1e6:.6f}\n" for time, lat, lon in fixes)
    xz_size = len(lzma.compress(csv.encode(), preset=9 | lzma.PRESET_EXTREME))
    return Result(name, sum(map(column_size, zip(*fixes))) / len(fixes), "B a fix",
                  xz_size / len(fixes), "xz -9e", at_most=2)


def run(work: Path) -> list[Result]:
    return [measure_track(name) for name in TRACKS]
