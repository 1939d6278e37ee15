# kubectl create -f allocation.yaml -o yaml
# Takes a room on a host that is in use, or else on a fresh one.
apiVersion: allocation.agones.dev/v1
kind: GameServerAllocation
spec:
  scheduling: Packed
  selectors:
    - gameServerState: Allocated
      matchLabels: { agones.dev/fleet: phalanx, retired: "false", agones.dev/sdk-open: "true" }
      counters:
        rooms: { minAvailable: 1 }
    - gameServerState: Ready
      matchLabels: { agones.dev/fleet: phalanx, retired: "false", agones.dev/sdk-open: "true" }
      counters:
        rooms: { minAvailable: 1 }
  counters:
    rooms: { action: Increment, amount: 1 }
