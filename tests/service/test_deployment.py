import configparser
import os
import shutil
import subprocess
import sys
from ipaddress import IPv4Address, ip_address, ip_network
from pathlib import Path

import pytest

from ls_consensus.service.remedies import banned_except
from tests.service.support import labels

ROOT = Path(__file__).parents[2]


@pytest.mark.skipif(not shutil.which("flock"), reason="The sample is for Linux.")
def test_the_cron_sample_syncs_with_only_its_env_file(studio, project, tmp_path):
    folder = tmp_path / "ls-consensus"
    folder.mkdir()
    (folder / ".venv").symlink_to(sys.prefix)
    (folder / ".env").write_text(f"LABEL_STUDIO_URL={studio.url}\nLABEL_STUDIO_API_KEY={studio.token}\n")
    line = (ROOT / "examples/cron/crontab").read_text().splitlines()[-1]
    command = line.split(maxsplit=5)[5].replace("12 13", str(project.id))
    subprocess.run(command, shell=True, env={"HOME": str(tmp_path), "PATH": os.defpath}, check=True)
    assert len(labels(project)) == 4 and "4 created" in (folder / "last-sync.txt").read_text()


def test_the_systemd_sample_calls_a_command_that_we_have(cli):
    unit = configparser.ConfigParser()
    unit.read(ROOT / "examples/systemd/ls-consensus.service")
    assert "--port" in cli(*unit["Service"]["ExecStart"].split()[1:], "--help")


def test_compose_lets_label_studio_call_the_service_and_no_other_private_address():
    service = IPv4Address("172.29.90.90")
    banned, compose = banned_except(service), (ROOT / "docker/compose.yaml").read_text()
    assert f"BANNED_SUBNETS: {','.join(banned)}\n" in compose and f"ipv4_address: {service}\n" in compose
    addresses = [
        service - 1,
        service,
        service + 1,
        *map(ip_address, ("10.1.2.3", "127.0.0.1", "::1", "fd00::1")),
    ]
    assert [each for each in addresses if not any(each in ip_network(net) for net in banned)] == [service]
