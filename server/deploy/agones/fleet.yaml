# It needs the image of ../Dockerfile, the claim in volume.yaml, and the admin API's token:
#   kubectl create secret generic phalanx-admin --from-file=token=FILE
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: phalanx
spec:
  # The autoscaler sets the replicas.
  scheduling: Packed
  # Allocated hosts that the Fleet no longer wants, as after an update, get this label. They take no more matches, and stop when idle.
  allocationOverflow:
    labels: { retired: "true" }
  template:
    metadata:
      labels: { retired: "false" }
    spec:
      # Without it, `kubectl drain` blocks even on an idle host. An evicted host drains.
      eviction: { safe: OnUpgrade }
      ports:
        - name: game
          protocol: UDP
          portPolicy: Dynamic
          containerPort: 7777
      health:
        initialDelaySeconds: 10
        periodSeconds: 5
        failureThreshold: 3
      counters:
        # The autoscaler plans with this capacity, so keep it near what --max-load admits.
        rooms:
          count: 0
          capacity: 50
      template:
        spec:
          # Above the drain's.
          terminationGracePeriodSeconds: 1830
          securityContext:
            fsGroup: 10001
          containers:
            - name: phalanx
              image: phalanx # with your registry and tag
              args:
                - serve
                - --agones
                - --admin=0.0.0.0:7778
                - --admin-token-file=/secrets/token
                - --drain-timeout=1800
                - --lobby-wait=300
                - --workers=2
                - --webhook=http://matchmaker/results # yours
              env:
                - name: POD_NAME
                  valueFrom: { fieldRef: { fieldPath: metadata.name } }
              resources:
                requests: { cpu: "2", memory: 1Gi }
              securityContext:
                runAsNonRoot: true
                readOnlyRootFilesystem: true
                allowPrivilegeEscalation: false
                capabilities: { drop: [ALL] }
              volumeMounts:
                - { name: data, mountPath: /data, subPathExpr: $(POD_NAME) }
                - { name: token, mountPath: /secrets, readOnly: true }
          volumes:
            # Each pod has a folder of its own on it, so that journals and replays outlive the pod.
            - name: data
              persistentVolumeClaim: { claimName: phalanx-data }
            - name: token
              secret: { secretName: phalanx-admin }
