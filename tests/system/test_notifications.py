"""Notification rules, against a real SMTP server and a webhook."""
import email
import email.policy
import json
import time
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from harness import wait_for
from local_servers import HOST, SECRET, Certificate, unused_port
from sink_peers import running_peers

VAN = "Lieferwagen Süd mit einem sehr langen Namen"


class Mailbox:
    """Wants STARTTLS and a password, and knows no recipient called gone."""

    def __init__(self, folder):
        self.port, self.mails, self.controller = unused_port(), [], None
        self.certificate = Certificate(folder)

    def start(self):
        self.controller = Controller(
            self, HOST, self.port, ready_timeout=60, server_hostname="mail", require_starttls=True,
            tls_context=self.certificate.server_context(), auth_required=True,
            authenticator=lambda *call: AuthResult(
                success=call[-1].password == SECRET.encode(), handled=False))
        self.controller.start()

    def stop(self):
        if self.controller:
            self.controller.stop()
        self.controller = None

    async def handle_RCPT(self, _server, _session, envelope, address, _options):
        if address.startswith("gone@"):
            return "550 no such mailbox"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, _server, _session, envelope):
        self.mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    def add_rule(self, server, name, *arguments):
        server.caravan("notify", "add", name, f"smtp://fleet@{HOST}:{self.port}", "--secret-file",
                       "-", "--sender", "caravan@example.org", "--to",
                       "ann@example.org, bo@example.org", "--option",
                       f"ca_file={self.certificate.path}", *arguments, input=SECRET)

    def lines(self):
        return [line for mail in list(self.mails)
                for line in mail.get_body().get_content().splitlines()]


@pytest.fixture
def mailbox(tmp_path):
    box = Mailbox(tmp_path)
    box.start()
    yield box
    box.stop()


@pytest.fixture
def chat(tmp_path):
    with running_peers(tmp_path, "webhook") as started:
        yield started["webhook"]


def post(server, vehicle, *events):
    server.api("POST", "/data", [{"vehicle": vehicle, "events": [
        {"time": int(time.time()), "type": "pickup", **event} for event in events]}])


def status(server, name):
    return server.api("GET", f"/notifications/{name}")["status"]


def test_events_go_by_mail_once_across_an_outage_and_a_crash(server, mailbox):
    server.api("POST", "/vehicles", {"vehicles": [{"name": VAN}, {"name": "erased"}]})
    mailbox.add_rule(server, "orders", "--type", "pick*", "--repeat", "0s")
    server.caravan("notify", "test", "orders")
    assert mailbox.mails.pop()["To"] == "ann@example.org, bo@example.org"
    server.caravan("notify", "change", "orders", "--to", "gone@example.org;ann@example.org")
    assert "550" in server.caravan("notify", "test", "orders", status=1).stderr

    post(server, VAN, {"order": "=1 ü", "time": 1_700_000_000}, {"type": "dropoff", "order": "1"})
    wait_for(lambda: status(server, "orders")["delivered"] == 1, "the first mail")
    assert mailbox.mails[0]["Subject"] == f"[Caravan] {VAN}: pickup (late)"
    assert mailbox.lines()[0].startswith(f"2023-11-14 22:13:20 UTC  {VAN}  pickup (late: known ")
    assert mailbox.lines()[0].endswith(" days after)  order==1 ü")

    mailbox.stop()
    post(server, VAN, *({"order": f"o{number}"} for number in range(5)))
    post(server, "erased", {"order": "private-order"})
    server.rows("events", "erased")
    wait_for(lambda: (now := status(server, "orders"))["error"] and not now["lag_bytes"], "a try")
    server.caravan("erase", "erased", "--yes")
    assert not any(b"private-order" in path.read_bytes() for path in server.data.glob("sinks.db*"))
    server.kill()
    mailbox.start()
    server.start()
    wait_for(lambda: status(server, "orders")["delivered"] == 2, "the second mail")
    assert [line.split("  ")[-1] for line in mailbox.lines()[1:]] == [
        "order=o0", "order=o1", "order=o2", "and 2 more of these"]

    server.caravan("notify", "change", "orders", "--clear", "options.ca_file")
    assert "certificate" in server.caravan("notify", "test", "orders", status=1).stderr
    assert "never-shown" not in server.log + server.caravan("notify", "--format", "json").stdout


def test_a_chat_hears_of_each_silence_once_and_text_stays_text(server, chat):
    def texts():
        return "".join(json.loads(body)["text"] for _, body in list(chat.requests))

    server.api("POST", "/vehicles", {"vehicles": [
        {"name": "van", "groups": ["watched"]}, {"name": "unused", "groups": ["watched"]},
        {"name": "other"}]})
    url = chat.settings()["url"]
    assert "would send nothing" in server.caravan("notify", "add", "r", url, status=1).stderr
    assert "to: expected one plain address" in server.caravan(
        "notify", "add", "r", f"smtp://{HOST}:{chat.port}", "--type", "*", "--to", "<a>",
        status=1).stderr
    server.caravan("notify", "add", "room", url, "--type", "pickup", "--overdue", "300ms",
                   "--group", "watched", "--repeat", "0s")
    post(server, "other", {"order": "1"})
    for count in 1, 2:
        post(server, "van", {"order": f"``` <!channel> {count}"})
        wait_for(lambda: texts().count("van  overdue  nothing has come") == count, "the silence")
    assert "order=''' &lt;!channel&gt; 1\n" in texts()
    assert "other" not in texts() and "unused" not in texts()
    assert "never-shown" not in json.dumps(server.api("GET", "/notifications"))


def test_a_report_goes_once_when_it_is_due_with_the_rules_vehicles(server, mailbox, chat):
    zone = f"Etc/GMT{time.gmtime().tm_hour - 12:+d}"  # where it is about noon
    yesterday = datetime.now(ZoneInfo(zone)) - timedelta(days=1)
    day = yesterday.date().isoformat()
    server.api("POST", "/vehicles", {"vehicles": [{"name": VAN}, {"name": "other"}]})
    server.api("POST", "/data", [{"vehicle": name, "samples": [
        {"time": int(yesterday.timestamp()) + second, "speed": 36, "odometer": 100 + second / 100}
        for second in range(301)]} for name in (VAN, "other")])
    mailbox.add_rule(server, "daily", "--report", "day", "--at", "23:00", "--zone", zone,
                     "--vehicle", VAN)
    wait_for(lambda: status(server, "daily")["state"] == "running", "the rule")
    assert mailbox.mails == []
    server.kill()
    server.start()
    server.caravan("notify", "change", "daily", "--at", "7:00")
    wait_for(lambda: status(server, "daily")["delivered"] == 1, "the report")
    server.caravan("notify", "change", "daily", "--at", "6:00")
    wait_for(lambda: status(server, "daily")["state"] == "running", "the rule")

    mail, = mailbox.mails
    attachment, = mail.iter_attachments()
    assert mail["Subject"] == f"[Caravan] Fleet report for {day}"
    assert "distance_km: 3.00" in mailbox.lines()
    assert attachment.get_filename() == f"report-{day}.csv"
    assert attachment.get_content() == server.caravan(
        "report", VAN, "--zone", zone, "--format", "csv").stdout

    server.caravan("notify", "add", "data", chat.settings()["url"], "--report", "quality", "--zone",
                   zone, "--option", "style=discord")
    server.caravan("notify", "test", "data")
    text = json.loads(chat.requests[0][1])["content"]
    assert f"Data quality report for {day}" in text and "this day" in text
    for change, cause in [({"at": "7 pm"}, "at: expected"), ({"at": "24:00"}, "at: expected"),
                          ({"zone": "Berlin"}, "zone: expected"), ({"by": "x"}, "by: expected"),
                          ({"report": "year"}, "report: expected"),
                          ({"vehicles": [VAN]}, "whole fleet")]:
        assert cause in server.request("PATCH", "/api/v1/notifications/data", change).json["error"]
