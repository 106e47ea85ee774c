"""What `make install` and `make deb` put in place."""
import os
import shutil
import subprocess

import pytest

from harness import run
from paths import RELEASE, ROOT


def install(folder):
    subprocess.run(["tools/package/install.sh", RELEASE, folder, "/opt/r&d", "/etc"], cwd=ROOT,
                   check=True)
    return folder / "opt/r&d"


@pytest.fixture
def installed(tmp_path):
    return install(tmp_path / "a stage")


@pytest.fixture
def unpacked(tmp_path):
    """The files of both Debian packages."""
    if not shutil.which("dpkg-shlibdeps"):
        pytest.skip("needs Debian's tools")
    arch = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
    for command in (["tools/package/deb.sh", RELEASE, tmp_path],
                    ["tools/firmware/package.sh", RELEASE / "caravan-agent", arch, tmp_path]):
        subprocess.run(command, cwd=ROOT, check=True,
                       env=os.environ | {"DPKG_DEB_COMPRESSOR_TYPE": "none"})
    for package in tmp_path.glob("*.deb"):
        subprocess.run(["dpkg-deb", "--extract", package, tmp_path / "root"], check=True)
    return tmp_path / "root/usr"


@pytest.mark.parametrize("how", ["installed", "unpacked"])
def test_the_programs_carry_the_example_drive(request, how, make_server):
    installed = request.getfixturevalue(how)
    examples = installed / "share/doc/caravan/examples"
    server = make_server(build=installed / "bin").start()
    replay = ["--dbc", examples / "drive.dbc", "--replay", examples / "drive.log", "--lossless"]
    server.agent(server.enroll("van-1"), *replay, cwd="/").finish()
    decoded = run("caravan", "decode", *replay[:2], replay[3], build=installed / "bin").stdout
    assert len(server.rows("export", "van-1", "--measured")) == decoded.count("\n") - 1 > 1000


def test_the_unit_names_the_paths_without_the_stage(installed):
    unit = (installed / "lib/systemd/system/caravan-server.service").read_text()
    assert "ExecStart=/opt/r&d/bin/caravan-server --config /etc/caravan/server.conf " in unit
    unit = (installed / "lib/systemd/system/caravan-backup.service").read_text()
    assert "ExecStart=/opt/r&d/bin/caravan backup " in unit


def test_installing_again_keeps_the_settings(tmp_path):
    install(tmp_path)
    (tmp_path / "etc/caravan/server.conf").write_text("; mine\n")
    install(tmp_path)
    assert (tmp_path / "etc/caravan/server.conf").read_text() == "; mine\n"


def test_a_command_has_a_manual_page(installed):
    page = (installed / "share/man/man1/caravan-export.1").read_text()
    assert ".SH SYNOPSIS\n.nf\ncaravan export NAME" in page
    assert ".TP\n.B \\-\\-measured\n" in page


@pytest.mark.parametrize("line, expected", [
    ("caravan unp", "unpack"), ("caravan export van --meas", "--measured"),
    ("caravan-server --coa", "--coap"), ("caravan decode dri", ""),
    ("caravan token cr", "create"), ("caravan sink re", "resume remove")])
def test_the_shell_completes(line, expected):
    script = f""". tools/package/completion.bash; PATH={RELEASE}:$PATH; COMP_WORDS=({line})
        COMP_CWORD={line.count(" ")}; _caravan {line.split()[0]}; echo "${{COMPREPLY[*]}}" """
    assert subprocess.check_output(["bash", "-c", script], cwd=ROOT, text=True).strip() == expected
