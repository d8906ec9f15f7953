import os
from multiprocessing.connection import Client, Listener
from threading import Thread

import pytest
from commands import fairseq, mixlingual

RELAY = """#!/usr/bin/env python3
import os, sys
from multiprocessing.connection import Client
connection = Client({address!r})
connection.send([os.path.basename(sys.argv[0]), *sys.argv[1:]])
status, out, err = connection.recv()
sys.stdout.buffer.write(out.encode())
sys.stderr.buffer.write(err.encode())
sys.exit(status)
"""


@pytest.fixture(scope="module")
def forked_commands(tmp_path_factory):
    """Has the scripts' real commands run as `commands` runs them, which saves most of their time.

    They run one at a time, in the test's own working folder and environment.
    """
    folder = tmp_path_factory.mktemp("environment") / "bin"
    folder.mkdir()
    with Listener(family="AF_UNIX") as listener, pytest.MonkeyPatch.context() as patch:
        for name in ("fairseq-train", "fairseq-generate", "mixlingual"):
            (folder / name).write_text(RELAY.format(address=listener.address))
            (folder / name).chmod(0o755)
        patch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
        server = Thread(target=serve, args=[listener], daemon=True)
        server.start()
        yield folder
        Client(listener.address).send(None)
        server.join()


def serve(listener):
    while True:
        with listener.accept() as connection:
            if not (argv := connection.recv()):
                return
            name, *args = argv
            if name == "mixlingual":
                result = mixlingual(*args, check=False)
            else:
                result = fairseq(name.removeprefix("fairseq-"), *args, check=False, user_dir=None)
            connection.send((result.status, result.out, result.err))
