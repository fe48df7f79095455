"""The names of the sockets that threads wait for."""

import socket
import sys

import pytest
from patience import first_with

SERVER = """
import socket, sys, threading, time
family, host = (socket.AF_INET6, "::1") if sys.argv[1] == "6" else (socket.AF_INET, "127.0.0.1")
listener = socket.create_server((host, 0), family=family)
ends = []
for _ in range(2):
    ends += [socket.create_connection(listener.getsockname()[:2]), listener.accept()[0]]
datagrams = socket.socket(family, socket.SOCK_DGRAM)
datagrams.bind((host, 0))
local = socket.socket(socket.AF_UNIX)
local.bind(f"door {listener.getsockname()[1]}")
local.listen()
for wait in [listener.accept, local.accept]:
    threading.Thread(target=wait, daemon=True).start()
for end in ends + [datagrams]:
    threading.Thread(target=end.recv, args=[1], daemon=True).start()
print(listener.getsockname()[1], datagrams.getsockname()[1])
time.sleep(0.3)
"""


@pytest.mark.parametrize("version, host", [(4, "127.0.0.1"), (6, "[::1]")])
def test_sockets_go_by_address_and_share_rows(assay, can_attach, version, host):
    try:
        if version == 6:
            socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("there is no IPv6")

    def measure():
        done = assay.record("wait", sys.executable, "-c", SERVER, version)
        rows = assay.report(done.result, "wait")["rows"]
        return done.stdout.split(), {row["wait"] for row in rows if row["kind"] == "socket"}

    def all_were_looked_up(made):
        return len(made[1]) >= 5 and not any(name.startswith("socket:") for name in made[1])

    (tcp, udp), names = first_with(all_were_looked_up, measure)
    assert names == {f"tcp listening on {host}:{tcp}", f"tcp clients of {host}:{tcp}",
                     f"tcp to {host}:{tcp}", f"udp on {host}:{udp}",
                     f"unix listening on door {tcp}"}
