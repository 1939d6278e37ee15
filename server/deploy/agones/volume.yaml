# The data folders of all the fleet's hosts. Every node has to reach it, so name a storage class that offers that.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: phalanx-data
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: { storage: 50Gi }
