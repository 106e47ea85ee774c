"""CSV files, and the command line's other input."""
import http.server
import threading
from contextlib import suppress

from harness import clean_environment

from .trial import names, trial

START = 1_700_000_000


def import_table(rig, text, *options):
    rig.van()
    rig.caravan("import", "van", rig.file("a.csv", text), *options)


@trial("A row of a CSV file", "a.csv:2: the row is longer")
def _(rig, n):
    import_table(rig, "time,speed,note\n" + f"{START},1,".ljust(n - 1, "x") + "\n")


@trial("Lines of a CSV file up to its header", "no header row")
def _(rig, n):
    rig.caravan("enroll", "--csv", rig.file("a.csv", "A title\n" * (n - 1) + "name\nvan\n"))


@trial("Columns of an import", "the limit is 4096")
def _(rig, n):
    import_table(rig, f"time,{','.join(names(n - 1))}\n{START}{',1' * (n - 1)}\n")


@trial("Vehicles in an import", "split it", slow=True)
def _(rig, n):
    rig.enrol(*names(n))
    rig.caravan("import", "n{}", rig.file(
        "a.csv", "vehicle,time,speed\n" + "".join(names(n, f"{{}},{START},1\n"))))


@trial("Files of an import", "import fewer at a time", slow=True)
def _(rig, n):
    rig.van()
    (rig.folder / "all").mkdir(exist_ok=True)
    rig.grow(n, lambda at, _: rig.file(f"all/{at}.csv", f"time,speed\n{START + 60 * at},1\n"))
    rig.caravan("import", "van", rig.folder / "all")


@trial("Vehicles in a fleet's file", "a.csv:50002: a file has at most", slow=True)
def _(rig, n):
    rig.caravan("enroll", "--csv", rig.file("a.csv", "name\n" + "\n".join(names(n))))


@trial("Rows of a roster", "a.csv:100002: a roster has at most", slow=True)
def _(rig, n):
    rig.van()
    rig.caravan("driver", "import", rig.file("a.csv", "driver,vehicle,from,to\n" + "".join(
        f"Ann,van,{at},{at + 30}\n" for at in range(START, START + 60 * n, 60))))


def backtest(rig, steps, *options):
    rig.run("caravan", "forecast", "--backtest", rig.file("a.csv", "time,count\n" + "".join(
        f"{START + 60 * step},1\n" for step in range(steps))), *options)


@trial("Steps of a back-test", "at most 2000000", slow=True)
def _(rig, n):
    backtest(rig, n)


@trial("A back-test's horizon", "at most 7d")
def _(rig, n):
    backtest(rig, 25_000, "--horizon", f"{n}d")


@trial("Rows of `caravan forecast learn`", "split it by time", slow=True)
def _(rig, n):
    rig.caravan("forecast", "learn", rig.file("a.csv", "time,zone\n" + "".join(
        f"{START + at // 10},z{at % 10}\n" for at in range(n))))


@trial("An answer that `caravan` holds whole", "larger than 256 MiB", slow=True)
def _(rig, n):
    class Mock(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            with suppress(ConnectionError):
                self.wfile.write(b'{"tokens": []}'.ljust(n))

    with http.server.HTTPServer(("127.0.0.1", 0), Mock) as mock:
        threading.Thread(target=mock.handle_request, daemon=True).start()
        rig.run("caravan", "token", "list",
                env=clean_environment(CARAVAN_URL=f"http://127.0.0.1:{mock.server_port}"))
