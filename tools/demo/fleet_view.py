"""Shows the stream as a table: redrawn in place on a terminal, and row after row elsewhere."""
import json
import threading
import time
from collections.abc import Iterable
from typing import TextIO

# The signal, its heading, and its decimals.
COLUMNS = [("speed", "km/h", 1), ("rpm", "rpm", 0), ("Engine.Gear", "gear", 0),
           ("fuel_level", "fuel %", 1), ("lat", "latitude", 5), ("lon", "longitude", 5)]
ROW = "{:<8}{:>9}{:>7}{:>6}{:>6}{:>8}{:>11}{:>11}{:>9}"
HEADER = ROW.format("vehicle", "time", *(heading for _, heading, _ in COLUMNS), "samples")
UP_LINES, CLEAR_LINE = "\x1b[{}A", "\x1b[K"


class Vehicle:
    def __init__(self, name: str):
        self.name = name
        self.values: dict[str, float] = {}
        self.time_s = 0.0
        self.samples = self.samples_shown = 0

    def row(self) -> str:
        clock = time.strftime("%H:%M:%S", time.localtime(self.time_s)) if self.samples else "-"
        values = (f"{self.values[name]:.{decimals}f}" if name in self.values else "-"
                  for name, _, decimals in COLUMNS)
        return ROW.format(self.name, clock, *values, f"{self.samples:,}")


class FleetView:
    def __init__(self, names: list[str], output: TextIO):
        self._vehicles = {name: Vehicle(name) for name in names}
        self._output = output
        self._lock = threading.Lock()
        self._example = ""
        self._has_begun = False

    def read(self, lines: Iterable[str]) -> None:
        """Takes what `caravan tail` prints, on any thread."""
        for line in lines:
            item = json.loads(line)
            vehicle = self._vehicles.get(item.get("vehicle"))
            if vehicle and item.get("value") is not None:
                with self._lock:
                    self._example = self._example or line
                    vehicle.values[item["signal"]] = item["value"]
                    vehicle.time_s = max(vehicle.time_s, item["time"])
                    vehicle.samples += 1

    def sample_count(self) -> int:
        return sum(vehicle.samples for vehicle in self._vehicles.values())

    def show(self) -> None:
        """Prints what is new."""
        with self._lock:
            fleet = list(self._vehicles.values())
            changed = [vehicle for vehicle in fleet if vehicle.samples > vehicle.samples_shown]
            if not changed:
                return
            if not self._has_begun:
                self._output.write(f"The stream has a line like this for each sample:\n\n"
                                   f"{self._example}\nThe latest values in it:\n\n{HEADER}\n")
            if self._output.isatty():
                self._output.write(UP_LINES.format(len(fleet)) if self._has_begun else "")
                self._output.writelines(f"{vehicle.row()}{CLEAR_LINE}\n" for vehicle in fleet)
            else:
                self._output.writelines(f"{vehicle.row()}\n" for vehicle in changed)
            self._output.flush()
            self._has_begun = True
            for vehicle in changed:
                vehicle.samples_shown = vehicle.samples
