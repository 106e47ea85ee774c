"""Configs and DBC files."""
from .trial import FRAME, Refused, names, refuse_if, trial


def start_agent(rig, text):
    """Delivers one frame under that config."""
    rig.run("caravan-agent", "--config", rig.van(), "--config", rig.file("more.conf", text),
            "--replay", rig.file("one.log", FRAME), "--dbc", rig.file("one.dbc", dbc(1)))


def check_config(rig, text, **more):
    """With the agent's own readers, but without a drive."""
    rig.van()
    rig.post("/configs", {"ini": text, "all": True, "dry_run": True} | more)


def signal(name, role="", unit=""):
    return f' SG_ {name} {role}: 0|8@1+ (1,0) [0|0] "{unit}" X\n'


def dbc(count, each=100):
    return "".join(f"BO_ {first // each + 1} M{first}: 8 X\n" + "".join(
        signal(f"s{index}") for index in range(min(each, count - first)))
        for first in range(0, count, each))


def decode(rig, text, *options):
    return rig.run("caravan", "decode", "--dbc", rig.file("a.dbc", text), *options,
                   rig.file("one.log", FRAME))


@trial("A config file", "larger than the limit")
def _(rig, n):
    start_agent(rig, ";" * n)


@trial("A line of a config, but for a comment", "config:2: the line is longer")
def _(rig, n):
    check_config(rig, "[uplink]\n" + "flush =".ljust(n - 2) + "2s")


@trial("`[can]` sections", "more than 8 CAN interfaces")
def _(rig, n):
    start_agent(rig, "".join(names(n, "[can can{}]\n")))


@trial("DBC files of a bus", "DBC files for one interface")
def _(rig, n):
    start_agent(rig, "[can can0]\n" + "dbc = one.dbc\n" * n)


@trial("`[signal]` sections", "4096")
def _(rig, n):
    check_config(rig, "".join(names(n, "[signal s{}*]\n")))


@trial("`[uds]` sections", "4096")
def _(rig, n):
    check_config(rig, "".join(f"[uds u{index}]\nrequest = 7E0\nresponse = 7E8\n"
                              f"identifier = {index + 1:04X}\n" for index in range(n)))


@trial("Identifiers, ranges and masks in a filter", "use ranges")
def _(rig, n):
    check_config(rig, "[capture]\nids = " + ",".join(names(n, "{:X}")))


@trial("A key file", "larger than the limit")
def _(rig, n):
    key = rig.van().read_text().split("key = ")[1].split()[0]
    rig.file("van.key", key.ljust(n))
    start_agent(rig, "[uplink]\nkey_file = van.key")


@trial("Signals that a vehicle sends", "more than the limit of 65536", slow=True)
def _(rig, n):
    rig.run("caravan-agent", "--config", rig.van(), "--dbc", rig.file("a.dbc", dbc(n)),
            "--lossless", "--replay", rig.file("one.log", FRAME))


@trial("A tile URL or its credit", "longer than the limit")
def _(rig, n):
    try:
        rig.start_server(f"[console]\ntile_credit = {'c' * n}")
    except AssertionError as failure:
        raise Refused(failure)


@trial("A DBC file", "larger than the limit", slow=True)
def _(rig, n):
    assert "M0.s0" in decode(rig, dbc(1).ljust(n, "\n")).stdout


@trial("Signals in a DBC file", "200000")
def _(rig, n):
    assert "M0.s0" in decode(rig, dbc(n, each=200)).stdout


@trial("Signals in a message", "5000")
def _(rig, n):
    assert decode(rig, dbc(n, each=n)).stdout.count("M0.") == n


@trial("A message's length", "a.dbc:1")
def _(rig, n):
    decode(rig, f"BO_ 1 M: {n} X\n" + signal("s"))


@trial("A message's or signal's name", "127")
def _(rig, n):
    assert "s" * n in decode(rig, "BO_ 1 M: 8 X\n" + signal("s" * n)).stdout


@trial("A unit or label", "cut to 255")
def _(rig, n):
    unit = rig.post("/dbc", "BO_ 1 M: 8 X\n" + signal("s", unit="u" * n))["signals"][0]["unit"]
    refuse_if(len(unit) < n, f"cut to {len(unit)}")


@trial("Selectors above a signal", "left out")
def _(rig, n):
    done = decode(rig, "BO_ 1 M: 8 X\n" + signal("s0", "M ")
                  + "".join(signal(f"s{level}", "m1M ") for level in range(1, n + 1))
                  + "".join(f"SG_MUL_VAL_ 1 s{level + 1} s{level} 1-1;\n" for level in range(n)))
    refuse_if(f"M.s{n}," not in done.stdout, done.stderr)


@trial("Ranges of a selector that choose a signal", "at most 1000 ranges")
def _(rig, n):
    ranges = [f"{value}-{value}" for value in range(1, n + 1)]
    assert "M.b" in decode(
        rig, "BO_ 1 M: 8 X\n" + signal("a", "M ") + signal("b", "m1 ") + "".join(
            f"SG_MUL_VAL_ 1 b a {', '.join(part)};\n" for part in (ranges[:9], ranges[9:]))).stdout
