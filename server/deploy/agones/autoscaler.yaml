# Keeps 60 rooms free, on 2 to 40 hosts.
apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: phalanx
spec:
  fleetName: phalanx
  policy:
    type: Counter
    counter:
      key: rooms
      bufferSize: 60
      minCapacity: 100
      maxCapacity: 2000
