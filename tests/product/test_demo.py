import re
import signal
import socket
import subprocess
import sys
from itertools import takewhile
from urllib.parse import urlsplit

import pytest
import requests


def test_the_demo_beats_majority_vote_and_ctrl_c_stops_everything(tmp_path, monkeypatch):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    with subprocess.Popen(
        [sys.executable, "-m", "ls_consensus", "demo"], stdout=subprocess.PIPE, text=True
    ) as demo:
        try:
            output = "".join(takewhile(lambda line: "Ctrl-C" not in line, demo.stdout))
            urls = re.findall(r"http://127\.0\.0\.1:\d+", output)
            assert [requests.get(f"{url}/health").status_code for url in urls] == [200, 200]
        finally:
            demo.send_signal(signal.SIGINT)
        assert demo.wait(60) == 0

    accuracies = re.findall(r"Accuracy +([\d.]+)% .* has ([\d.]+)%", output)
    assert [float(ours) > float(majority) for ours, majority in accuracies] == [True] * 3
    assert set(re.findall(r"Simulated annotator (\d): skill", output)) == {"6", "7", "8"}
    for url in urls:
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.1", urlsplit(url).port))
    assert list(scratch.glob("ls-consensus-*")) == []
