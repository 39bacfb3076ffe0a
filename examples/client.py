#!/usr/bin/env python3
"""Sends one message to a running Abide host, and prints its rounds. It follows docs/wire.md.

Usage: ABIDE_HOME=DIR python3 client.py MESSAGE
"""

import json
import os
import sys
import time
import urllib.error
import urllib.request
import uuid
from pathlib import Path

home = Path(os.environ["ABIDE_HOME"])
address = json.loads((home / "host.json").read_text())["address"]
token = (home / "token").read_text().strip()
# The token must not pass through a proxy that the environment names.
opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def post(route, frame, headers=()):
    headers = {"Authorization": f"Bearer {token}", **dict(headers)}
    request = urllib.request.Request(f"http://{address}/api/{route}", json.dumps(frame).encode(), headers)
    try:
        with opener.open(request) as response:
            return json.load(response)
    except urllib.error.HTTPError as refusal:
        answer = json.load(refusal)
        sys.exit(answer["error"]["message"] if "error" in answer else answer["unavailable"]["reason"])


def rounds(run, before=None):
    return post("query", {"rounds": {"run": run, "before": before}})["rounds"]


def show(label, text):
    """JSON quoting keeps a model's or a tool's text from acting on the terminal."""
    print(label, json.dumps(text))


say = {"say": {"text": sys.argv[1]}}
run = post("command", say, {"Idempotency-Key": str(uuid.uuid4())})["started"]["run"]

while (page := rounds(run))["closing"] is None:
    time.sleep(0.2)
closing, turns = page["closing"], page["turns"]
while page["before"] is not None:
    page = rounds(run, page["before"])
    turns = page["turns"] + turns

for turn in turns:
    show(f"turn {turn['number']}:", turn["said"])
    for call in turn["calls"]:
        show(f"  {call['outcome']}:", [call["tool"], call["subject"]])
show(f"{closing['completion']}:", closing["reply"] or closing["reason"])
sys.exit(closing["completion"] != "done")
