"""What an admin sets up: remote configs, sinks and notification rules."""
import base64
import random

from .configs import check_config, dbc
from .trial import names, trial


def check_files(rig, files):
    """Four buses take them in turn."""
    text = "".join(f"[can can{bus}]\n" + "".join(f"dbc = {name}\n" for name in [*files][bus::4])
                   for bus in range(4))
    check_config(rig, text, files={name: base64.b64encode(content.encode()).decode()
                                   for name, content in files.items()})


def add_sink(rig, route="/sinks", **members):
    """Paused, so that it connects to nothing."""
    rig.made += 1
    rig.post(route, {"name": f"s{rig.made}", "url": f"file://{rig.folder}/out", "paused": True}
             | members)


def add_rule(rig, **members):
    add_sink(rig, "/notifications", **{"url": "smtp://127.0.0.1:1", "sender": "a@example.org",
                                       "to": ["b@example.org"], "types": ["*"]} | members)


@trial("DBC files of a remote config", "at most 64")
def _(rig, n):
    check_files(rig, dict.fromkeys(names(n), dbc(1)))


@trial("Those files together", "10 MB")
def _(rig, n):
    rig.van()
    rig.file("a.dbc", dbc(1).ljust(n // 2))
    rig.file("b.dbc", dbc(1).ljust(n - n // 2))
    rig.caravan("config", "push", rig.file("a.conf", "[can can0]\ndbc = a.dbc\ndbc = b.dbc\n"),
                "--all", "--dry-run")


@trial("One of them, compressed", "4 MiB compressed")
def _(rig, n):
    """Base64 of noise packs to a little over the noise."""
    noise = random.Random(1).randbytes(n * 98 // 100 if n <= 4 << 20 else n)
    check_files(rig, {"a": dbc(1) + f'CM_ "{base64.b64encode(noise).decode()}";\n'})


@trial("The name of one", "a name is longer")
def _(rig, n):
    check_files(rig, {"d" * n: dbc(1)})


@trial("A config's note", "limit of 200")
def _(rig, n):
    rig.van()
    rig.post("/configs", {"ini": "", "all": True, "note": "n" * n})


@trial("Vehicles named to try a config", "at most 1000 names")
def _(rig, n):
    rig.enrol(*names(n))
    check_config(rig, "", **{"try": names(n)})


@trial("A capture on demand", "7 days")
def _(rig, n):
    rig.van()
    rig.caravan("capture", "van", "--duration", f"{n}d")


@trial("Sinks", "the limit is 100 sinks")
def _(rig, n):
    while rig.made < n:
        add_sink(rig)


@trial("Notification rules", "the limit is 100 notification rules")
def _(rig, n):
    while rig.made < n:
        add_rule(rig)


@trial("A URL, secret or other text of one", "limit of 2000 bytes")
def _(rig, n):
    add_sink(rig, url="redis://127.0.0.1:1", secret="s" * n)


@trial("Hosts in its URL", "more hosts than")
def _(rig, n):
    add_sink(rig, url="kafka://" + ",".join(["127.0.0.1:1"] * n))


@trial("Its topic or prefix", "its path is longer")
def _(rig, n):
    add_sink(rig, url="mqtt://127.0.0.1:1/" + "p" * n)


@trial("Vehicles that it names", "limit of 10000")
def _(rig, n):
    rig.van()
    add_sink(rig, vehicles=["van"] * n)


@trial("Groups, signals or event types that it names, each", "limit of 1000")
def _(rig, n):
    rig.enrol("van", groups=["g"])
    add_sink(rig, groups=["g"] * n, signals=names(n), types=names(n))


@trial("Signals that it renames", "limit of 10000")
def _(rig, n):
    rig.caravan("sink", "add", f"s{n}", f"file://{rig.folder}/out", "--names",
                rig.file("a.csv", "signal,path\n" + "".join(names(n, "s{0},p{0}\n"))))


@trial("Recipients of a mail", "limit of 50")
def _(rig, n):
    add_rule(rig, to=names(n, "r{}@example.org"))
