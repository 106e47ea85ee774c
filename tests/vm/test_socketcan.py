"""The static agent on the kernel's own CAN interfaces."""
import random
import re
import time

from harness import wait_for
from machine import HOST_ADDRESS

DBC = """VERSION ""
BU_: ECU
BO_ 256 Classic: 8 ECU
 SG_ Value : 32|32@1+ (1,0) [0|0] "" ECU
BO_ 2147483905 Long: 64 ECU
 SG_ Value : 480|32@1+ (1,0) [0|0] "" ECU
BO_ 258 Wired: 8 ECU
 SG_ Value : 32|32@1+ (1,0) [0|0] "" ECU
"""
FRAME_HEADS = {"Classic": "100#" + "00" * 4, "Long": "00000101##1" + "00" * 60,
               "Wired": "102#" + "00" * 4}


def start_agent(gateway, buses):
    gateway.write("bus.dbc", DBC)
    config = "".join(f"[can {bus}]\ndbc = bus.dbc\n{more}\n" for bus, more in buses.items())
    return gateway.start_agent(config, "--lossless")


def frame(message, value):
    return FRAME_HEADS[message] + value.to_bytes(4, "little").hex()


def test_all_that_canplayer_sends_on_vcan_and_on_a_controller_reaches_the_server(gateway):
    start_agent(gateway, {"vcan0": "", "can0": "bitrate = 250000\nrestart = 300ms"})
    gateway.wait_for_log("can0: 250000 bit/s, listen-only")
    link = gateway.run("ip -details link show can0")
    assert all(part in link for part in ("UP", "bitrate 250000", "LISTEN-ONLY", "restart-ms 300"))

    generator = random.Random(1)
    sent = {message: [generator.getrandbits(32) for _ in range(600)] for message in FRAME_HEADS}
    gateway.write("drive.log", "".join(
        f"(1.{at:03}000) {'can1' if message == 'Wired' else 'vcan0'} {frame(message, values[at])}\n"
        for at in range(600) for message, values in sent.items()))
    gateway.run("canplayer -t -g 1 -I drive.log")
    for message, values in sent.items():
        assert gateway.wait_for_values(f"{message}.Value", len(values)) == values


def test_frames_keep_the_kernels_times_while_the_agent_is_held_up(gateway):
    agent = start_agent(gateway, {"vcan0": ""})
    gateway.wait_for_log("vcan0: reading")
    gateway.run(f"cansend vcan0 {frame('Wired', 1)}")
    gateway.wait_for_rows("Wired.Value")
    gateway.record("heard.log")
    gateway.run(f"""kill -STOP {agent}
        for pause in 0.2 0.4 0; do cansend vcan0 {frame('Classic', 7)}; sleep $pause; done
        kill -CONT {agent}""")

    times = [float(row["time"]) for row in gateway.wait_for_rows("Classic.Value", 3)]
    stamps = [float(stamp) for stamp in re.findall(r"\((.*?)\)", gateway.read("heard.log"))]
    assert len(stamps) == 3
    for time_s, stamp_s in zip(times, stamps):
        assert abs((time_s - times[0]) - (stamp_s - stamps[0])) < 0.02
    assert abs(times[0] - time.time()) < 600


def test_frames_that_the_kernel_drops_are_counted_on_the_server(gateway):
    agent = start_agent(gateway, {"vcan0": ""})
    gateway.wait_for_log("vcan0: reading")
    gateway.run(f"""kill -STOP {agent}
        cangen vcan0 -g 0 -n 6000 -I 100 -L 8
        kill -CONT {agent}""")
    gateway.wait_for_rows("Classic.Value")
    gateway.run(f"cansend vcan0 {frame('Wired', 1)}")  # the count comes with the next frame
    gateway.wait_for_rows("Wired.Value")
    gateway.run(f"kill {agent}")  # its last health record has the count

    lost = wait_for(lambda: gateway.server.api("GET", "/vehicles/van")["frames_lost"])
    assert lost + len(gateway.wait_for_rows("Classic.Value")) == 6000


def test_interfaces_that_vanish_or_go_down_come_back_by_themselves(gateway):
    start_agent(gateway, {"vcan0": "", "can0": "bitrate = auto"})
    traffic = f"cangen can1 -g 50 -I 102 -L 8 -D {'00' * 8}"
    gateway.background(traffic, "traffic.log")
    faults = ["""card=$(readlink -f /sys/class/net/can0/device)
                 echo ${card##*/} | tee card >$card/driver/unbind
                 ip link delete vcan0""",
              "ip link set can0 down; ip link set vcan0 down"]
    repairs = ["cat card >/sys/bus/pci/drivers/kvaser_pci/bind; ip link add vcan0 type vcan", ""]
    gateway.wait_for_rows("Wired.Value")

    for value, (fault, repair) in enumerate(zip(faults, repairs), 1):
        gateway.run(fault)
        if repair:
            gateway.wait_for_log(" can0: missing")
            gateway.wait_for_log("vcan0: missing")
            gateway.run(repair)

        def arrives(bus, message):
            gateway.run(f"cansend {bus} {frame(message, value)} || true")
            rows = gateway.server.rows("export", "van", "--measured")
            return any((row["signal"], float(row["value"])) == (f"{message}.Value", value)
                       for row in rows)
        wait_for(lambda: arrives("vcan0", "Classic") & arrives("can1", "Wired"), "both buses")
        assert "LISTEN-ONLY" in gateway.run("ip -details link show can0")


def test_a_controller_that_refuses_its_set_up_stays_down_and_the_log_says_why(gateway):
    start_agent(gateway, {"can0": "bitrate = 500000\ndata_bitrate = 2000000", "eth0": ""})
    gateway.wait_for_log("cannot set CAN FD at 500000 and 2000000 bit/s: Operation not supported")
    gateway.wait_for_log("eth0: missing: it is not a CAN interface")
    assert "state DOWN" in gateway.run("ip link show can0")


def test_the_agent_resolves_a_host_name_on_a_system_without_any_library(gateway):
    gateway.background("dnsmasq --no-daemon --no-resolv --no-hosts --listen-address=127.0.0.1 "
                       f"--bind-interfaces --address=/fleet.test/{HOST_ADDRESS}", "dns.log")
    gateway.write("bus.dbc", DBC)
    gateway.write("drive.log", f"(1700000000.0) can0 {frame('Classic', 5)}\n")
    gateway.run(f"""mkdir -p /tmp/bare/etc /tmp/bare/proc
        mount -t proc proc /tmp/bare/proc
        echo nameserver 127.0.0.1 >/tmp/bare/etc/resolv.conf
        cp caravan-agent vehicle.conf bus.dbc drive.log /tmp/bare
        timeout 60 chroot /tmp/bare /caravan-agent --config vehicle.conf --spool spool.db \\
            --server coaps://fleet.test:{gateway.server.coap_port} \\
            --dbc bus.dbc --replay drive.log --lossless""")
    assert gateway.wait_for_values("Classic.Value") == [5]
