"""The built-in protocols on real logs, against others' DBC files and gpsd."""
import json
from datetime import datetime

import pytest

from decoding import decode, rows_of, series_of
from paths import DATA, RELEASE, needs_data

pytestmark = needs_data

# Ours, and the PID and name in the cars' DBC file.
OBD_NAMES = {
    "rpm": "0C_EngineRPM", "speed": "0D_VehicleSpeed", "coolant": "05_EngineCoolantTemp",
    "throttle": "11_ThrottlePosition", "fuel_level": "2F_FuelTankLevel",
    "battery": "42_ControlModuleVolt", "OBD.engine_load": "04_CalcEngineLoad",
    "OBD.torque": "62_ActualEngTorqPct", "OBD.barometric_pressure": "33_AbsBaroPres",
    "OBD.manifold_pressure": "0B_IntakeManiAbsPress",
}
MORE_OBD_NAMES = {
    "fuel_rate": "5E_EngineFuelRate", "OBD.short_fuel_trim_1": "06_ShortFuelTrimBank1",
    "OBD.long_fuel_trim_1": "07_LongFuelTrimBank1", "OBD.standard": "1C_OBDStandard",
    "OBD.intake_temperature": "0F_IntakeAirTemperature", "OBD.o2_2_voltage": "15_OxySensor2_Volt",
    "OBD.o2_2_trim": "15_OxySensor2_STFT", "OBD.distance_with_lamp": "21_DistanceMILOn",
    "OBD.evap_purge": "2E_CmdEvapPurge", "OBD.distance_since_clear": "31_DistSinceCodeClear",
    "OBD.o2_1_lambda": "34_OxySensor1_FAER", "OBD.o2_1_current": "34_OxySensor1_Crnt",
    "OBD.catalyst_temperature_1_1": "3C_CatTempBank1Sens1", "OBD.absolute_load": "43_AbsLoadValue",
    "OBD.commanded_lambda": "44_FuelAirCmdEquiv", "OBD.ambient_temperature": "46_AmbientAirTemp",
    "OBD.pedal_d": "49_AbsThrottlePosD", "OBD.evap_pressure_absolute": "53_AbsEvapSysVapPres",
    "OBD.torque_reference": "63_EngRefTorq",
}
FMS_NAMES = {
    "rpm": "EEC1.EngineSpeed", "fuel_rate": "LFE1.EngineFuelRate", "fuel_level": "DD1.FuelLevel1",
    "coolant": "ET1.EngineCoolantTemperature", "speed": "CCVS1.WheelBasedVehicleSpeed",
    "throttle": "EEC2.AccelPedalPos1", "odometer": "VD.TotalVehicleDistance",
    "battery": "VEP1.BatteryPotential", "FMS.torque": "EEC1.ActualEnginePercentTorque",
    "FMS.engine_load": "EEC2.EnginePercentLoad", "FMS.parking_brake": "CCVS1.ParkingBrakeSwitch",
}


def series(*arguments):
    return series_of(decode(*arguments, build=RELEASE).stdout)


def assert_same(ours, theirs, name):
    assert [time for time, _ in ours] == [time for time, _ in theirs], name
    # The cars' DBC rounds 100/255 to five digits.
    assert all(abs(one - other) <= 1e-5 * abs(other)
               for (_, one), (_, other) in zip(ours, theirs)), name


@pytest.mark.parametrize("car, names", [("2021", OBD_NAMES), ("2024", OBD_NAMES | MORE_OBD_NAMES)])
def test_passive_obd_matches_the_cars_dbc(car, names):
    folder = DATA / f"can/obd-gnss-car-{car}"
    ours = series("--obd", folder / "drive.log")
    theirs = series("--dbc", folder / "vehicle.dbc", folder / "drive.log")
    for name, written in names.items():
        assert_same(ours[name], theirs["OBD_RX.S01PID" + written], name)
    assert "odometer" not in ours


def test_the_vin_is_read_once_from_several_frames():
    done = decode("--obd", "--events", DATA / "can/obd-gnss-car-2024/drive.log")
    [(_, kind, ecu, vin, *_)] = rows_of(done.stdout)
    assert (kind, ecu, vin[:3], len(vin)) == ("vin", "7E8", "TMB", 17)


def test_a_scan_of_an_ev_that_has_no_readings_invents_none():
    done = decode("--obd", DATA / "can/obd-kona-ev-scan/drive.log")
    assert not rows_of(done.stdout) and "event" not in done.stderr
    assert " 0 wrong length" in done.stderr and " 0 decoded" not in done.stderr


def test_the_truck_needs_no_dbc():
    folder = DATA / "can/j1939-truck-idle"
    ours = series(folder / "drive.log")
    theirs = series("--dbc", folder / "fms.dbc", folder / "drive.log")
    for name, written in FMS_NAMES.items():
        assert_same(ours[name], theirs[written], name)
    events = rows_of(decode("--events", folder / "drive.log").stdout)
    assert [event[4:] for event in events[:1]] == [("SPN 980 FMI 9", "appeared", "active")]
    assert len(events) == 4  # 18 bytes, broadcast again every second


def gpsd_fixes(path):
    """{time of day: fix}; gpsd moves dates on by 1,024 weeks, and a replay does not."""
    reports = (json.loads(line) for line in path.read_text(errors="replace").splitlines()
               if line.startswith('{"class":"TPV"'))
    return {round(datetime.fromisoformat(fix["time"]).timestamp() % 86400, 2): fix
            for fix in reports if {"time", "lat"} <= fix.keys()}


@pytest.mark.parametrize("log", [pytest.param(log, id=log.stem)
                                 for log in sorted(DATA.glob("nmea/*.log"))])
def test_positions_match_gpsd(log):
    ours = {name: {round(float(time) % 86400, 2): value for time, value in samples}
            for name, samples in series_of(decode("--nmea", log).stdout).items()}
    fixes = gpsd_fixes(log.with_suffix(".log.chk"))
    assert fixes
    for time, fix in fixes.items():
        assert (ours["lat"][time], ours["lon"][time]) == pytest.approx(
            (fix["lat"], fix["lon"]), abs=1e-7, rel=0), time
    # gpsd gives no time before a log's first date, and holds back a fix whose cycle is cut off.
    assert len(ours["lat"]) <= len(fixes) + 3
