"""A session that takes messages and is idle, as an agent is between turns."""
import json, os, socket

me = {"session": os.environ["ROOST_SESSION"], "token": os.environ["ROOST_TOKEN"]}
requests = [("hello", {"capabilities": ["messages"]}), ("report", {**me, "state": "idle"})]
with socket.socket(socket.AF_UNIX) as sock:
    sock.connect(os.environ["ROOST_SOCKET"])
    for number, (op, args) in enumerate(requests, 1):
        sock.sendall((json.dumps({"id": number, "op": op, "args": args}) + "\n").encode())
    for line in map(json.loads, sock.makefile("rb")):
        if line.get("id") == 2 and line["ok"]:
            print("listening", flush=True)
