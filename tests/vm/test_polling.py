"""The agent against the ECUs of ecus.c."""
import re

import pytest

from harness import wait_for

CONFIG = """
[can vcan0]
transmit = on

[obd]
interface = vcan0
trouble_codes = 2s

[uds last_cell]
request = {request}
response = {response}
identifier = 0x0101
start = 19
"""
ADDRESSING = {
    11: {"request": "0x7E0", "response": "0x7E8"},
    29: {"request": "0x18DA10F1", "response": "0x18DAF110"},
}
VALUES = {"rpm": 1850, "speed": 62, "coolant": 0x05 - 40, "odometer": 0xA6A6A6A6 / 10,
          "UDS.last_cell": 19}
VIN_AND_CODES = ("1CVTEST0123456789", "P0301", "P0420", "P0171", "P0128", "P0700")


def heard(gateway):
    """(time, whether the agent sent it) for each frame so far."""
    return [(float(time_s), not re.fullmatch(r"0AA|7E[89]|18DAF1..", identifier))
            for time_s, identifier in re.findall(r"\((.*?)\) \w+ (\w+)#", gateway.read("bus.log"))]


@pytest.mark.parametrize("bits", ADDRESSING)
def test_it_discovers_and_polls_a_running_car_and_is_silent_once_that_sleeps(gateway, bits):
    gateway.start_agent(CONFIG.format(**ADDRESSING[bits]))
    gateway.wait_for_log("vcan0: reading")
    gateway.record("bus.log")
    car = gateway.background(f"/opt/ecus vcan0 {bits}", "ecus.log")

    for signal, value in VALUES.items():
        assert gateway.wait_for_values(signal)[0] == pytest.approx(value)
    for text in VIN_AND_CODES:
        wait_for(lambda: text in gateway.server.caravan("events", "van").stdout, text)

    gateway.run(f"kill {car}; sleep 5")
    frames = heard(gateway)
    car_times = [time_s for time_s, from_agent in frames if not from_agent]
    agent_times = [time_s for time_s, from_agent in frames if from_agent]
    assert agent_times[0] > car_times[0] + 1.9
    assert agent_times[-1] < car_times[-1] + 2.5
