"""`forked_python.py SOCKET SCRIPT ARGUMENT...` stands for `python SCRIPT ARGUMENT...`.

The server in probed_forks.py runs the script, for as long as this process lives.
"""

import json
import os
import socket
import sys

with socket.socket(socket.AF_UNIX) as server:
    server.connect(sys.argv[1])
    socket.send_fds(server, [b"!"], [0, 1, 2])
    request = {"arguments": sys.argv[2:], "folder": os.getcwd(), "environment": dict(os.environ)}
    server.sendall(json.dumps(request).encode() + b"\n")
    sys.exit(int(server.recv(16)))
