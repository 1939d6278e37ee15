"""A skirmish bot: gather, build a barracks, and attack with six soldiers. See docs/bots.md."""

import json
import sys
from typing import Any

start = json.loads(sys.stdin.readline())
me, starts = start["player"], start["map"]["starts"]
home = starts[me]
enemies = [seat for seat, team in enumerate(start["teams"]) if team != start["teams"][me]]
cost = {kind["name"]: kind["cost"] for kind in start["rules"]["kinds"]}

for turn in map(json.loads, sys.stdin):
    if turn["type"] != "turn":
        continue
    gold = next(player["gold"] for player in turn["players"] if player["player"] == me)
    own_units = [unit for unit in turn["units"] if unit["owner"] == me]
    idle = [unit for unit in own_units if unit["doing"] == "idle" and "built" not in unit]
    workers, soldiers, barracks = ([u["id"] for u in idle if u["kind"] == k] for k in ("worker", "soldier", "barracks"))
    deposits = [unit["id"] for unit in turn["units"] if unit["kind"] == "deposit"]
    orders: list[dict[str, Any]] = []
    if barracks and gold >= cost["soldier"]:
        orders.append({"do": "train", "building": barracks[0], "kind": "soldier"})
    if workers and not any(unit["kind"] == "barracks" for unit in own_units):
        site = [home["x"] + (5 if home["x"] < start["map"]["width"] / 2 else -5), home["y"]]
        builder = workers.pop()
        if gold >= cost["barracks"]:
            orders.append({"do": "build", "units": [builder], "kind": "barracks", "at": site})
    if deposits:
        orders += [{"do": "gather", "units": [w], "target": deposits[w % len(deposits)]} for w in workers]
    if len(soldiers) >= 6:
        bases = [unit["at"] for unit in turn["units"] if unit["owner"] in enemies and "cells" in unit]
        bases += [starts[seat] for seat in enemies if seat not in turn["defeated"]]
        orders.append({"do": "attack_move", "units": soldiers, "to": bases[0]})
    print(json.dumps({"tick": turn["tick"], "orders": orders}), flush=True)
