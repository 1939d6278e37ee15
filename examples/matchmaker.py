#!/usr/bin/env python3
"""Opens one match on an Agones fleet, and prints its join URL and seat tokens as JSON. See docs/agones.md.

Run it inside the cluster, where it can reach the pods:

    python3 matchmaker.py --token-file admin.token Ada Bo
"""

import argparse
import json
import random
import shlex
import subprocess
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path

ALLOCATION = Path(__file__).resolve().parents[1] / "server/deploy/agones/allocation.yaml"
# Agones allocates a host at most once in a batch of 500 ms, so an earlier retry would meet the same answer.
FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 4.0
REQUEST_TIMEOUT_SECONDS = 60


class TryAgain(Exception):
    """There is no room just now."""


def allocate(kubectl: str, allocation: Path) -> str:
    """Takes a room, and returns the IP address of its host's pod."""
    command = [*shlex.split(kubectl), "create", "-f", str(allocation), "-o", "json"]
    answer = subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=REQUEST_TIMEOUT_SECONDS)
    status = json.loads(answer.stdout)["status"]
    # Both states also occur while rooms are free, if another request was allocated the host in this batch.
    if status["state"] in ("UnAllocated", "Contention"):
        raise TryAgain(f"the allocation is {status['state']}")
    return str(next(entry["address"] for entry in status["addresses"] if entry["type"] == "PodIP"))


def create_match(address: str, port: int, token: str, players: list[str]) -> str:
    """Opens a match with a reserved seat for each player, and returns the admin API's answer."""
    host = f"[{address}]" if ":" in address else address
    request = urllib.request.Request(
        f"http://{host}:{port}/v1/matches",
        data=json.dumps({"seats": [{"reserved": True, "name": name} for name in players]}).encode(),
        headers={"Authorization": f"Bearer {token}", "Content-Type": "application/json"},
    )
    # No proxy, so that the token goes only to the pod.
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(request, timeout=REQUEST_TIMEOUT_SECONDS) as response:
            return str(response.read().decode())
    except urllib.error.HTTPError as error:
        # The host releases the room by itself.
        if error.code == 503:
            raise TryAgain("the host is full or draining") from error
        sys.exit(f"the host answered {error.code}: {error.read().decode()}")
    except urllib.error.URLError as error:
        raise TryAgain(f"the host can't be reached: {error.reason}") from error


def main() -> None:
    parser = argparse.ArgumentParser(description="Open one match on an Agones fleet.")
    parser.add_argument("players", nargs="+", help="the players' names")
    parser.add_argument("--token-file", type=Path, required=True, help="a file that holds the admin API's token")
    parser.add_argument("--allocation", type=Path, default=ALLOCATION, help="the GameServerAllocation to create")
    parser.add_argument("--kubectl", default="kubectl", help="the command that runs kubectl, with any options")
    parser.add_argument("--admin-port", type=int, default=7778, help="the admin API's port in a pod")
    parser.add_argument("--timeout", type=float, default=120, help="how many seconds to keep trying")
    args = parser.parse_args()

    token = args.token_file.read_text(encoding="utf-8-sig").strip()
    deadline = time.monotonic() + args.timeout
    wait_seconds = FIRST_WAIT_SECONDS
    while True:
        try:
            print(create_match(allocate(args.kubectl, args.allocation), args.admin_port, token, args.players))
            return
        except TryAgain as cause:
            if time.monotonic() >= deadline:
                sys.exit(f"no room within {args.timeout:g} s: {cause}")
        # The jitter spreads requests that failed together over several batches.
        time.sleep(wait_seconds * random.uniform(1, 2))
        wait_seconds = min(2 * wait_seconds, LONGEST_WAIT_SECONDS)


if __name__ == "__main__":
    main()
