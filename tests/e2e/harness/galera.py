"""A Galera cluster of two MariaDB nodes on loopback."""

import contextlib
import os
import shutil
from pathlib import Path
from unittest import mock

from .server import Server
from .support import free_port, missing, wait_until

PROVIDER = Path("/usr/lib/galera/libgalera_smm.so")

# The second node starts with a copy of the first one's files, so a state transfer only has to tell
# it the cluster's position.
TRANSFER = """#!/bin/sh
while [ $# -gt 0 ]; do
    case $1 in
    --role) role=$2 ;;
    --gtid) position=$2 ;;
    --gtid-domain-id) domain=$2 ;;
    esac
    shift
done
note=$(dirname "$0")/position
if [ "$role" = donor ]; then
    echo "$position $domain" >"$note.draft" && mv "$note.draft" "$note"
    printf 'continue\\ndone %s\\n' "$position"
else
    echo "ready 127.0.0.1:1"
    timeout 60 sh -c "until cat '$note' 2>/dev/null; do sleep 0.1; done"
fi
"""


def _node_options(port, peer, domain, gtid_mode):
    listen = f"gmcast.listen_addr=tcp://127.0.0.1:{port};gcache.size=16M"
    listen += f";ist.recv_addr=127.0.0.1:{free_port()};ist.recv_bind=127.0.0.1"
    options = ["--wsrep-on=ON", f"--wsrep-provider={PROVIDER}", "--wsrep-sst-method=position"]
    options += [f"--wsrep-provider-options={listen}", f"--wsrep-node-address=127.0.0.1:{port}"]
    options += [f"--wsrep-cluster-address=gcomm://{peer}", "--innodb-autoinc-lock-mode=2"]
    if gtid_mode:
        options += [
            "--wsrep-gtid-mode=ON",
            "--wsrep-gtid-domain-id=7",
            f"--gtid-domain-id={domain}",
        ]
    return [*options, "--log-slave-updates"]


@contextlib.contextmanager
def cluster(folder, server_ids, gtid_mode):
    if not PROVIDER.exists():
        missing("galera-4")
    script = folder / "wsrep_sst_position"
    script.write_text(TRANSFER)
    script.chmod(0o755)
    port = free_port()
    settings = [(port, "", 1), (free_port(), f"127.0.0.1:{port}", 2)]
    with contextlib.ExitStack() as stack:
        stack.enter_context(mock.patch.dict(os.environ, PATH=f"{folder}:{os.environ['PATH']}"))
        nodes = []
        for server_id, setting in zip(server_ids, settings, strict=True):
            node = Server(
                "mariadb", server_id=server_id, options=_node_options(*setting, gtid_mode)
            )
            stack.callback(node.remove)
            nodes.append(node)
        first, second = nodes
        first.start().stop()
        shutil.copytree(first.datadir, second.datadir, dirs_exist_ok=True)
        first.start()
        second.start()
        query = "SHOW STATUS LIKE 'wsrep_local_state_comment'"
        wait_until(lambda: all(it.sql(query)[0][1] == "Synced" for it in nodes), "the cluster")
        yield nodes
