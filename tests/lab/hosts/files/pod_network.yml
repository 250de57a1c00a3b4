---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: pod-network, namespace: kube-system}
spec:
  selector:
    matchLabels: {app: pod-network}
  template:
    metadata:
      labels: {app: pod-network}
    spec:
      hostNetwork: true
      priorityClassName: system-node-critical
      terminationGracePeriodSeconds: 0
      tolerations: [{operator: Exists}]
      containers:
        - name: agent
          image: mirror.lab:5000/pod-network:lab
          securityContext:
            capabilities: {add: [NET_ADMIN]}
          env:
            - name: HOST_IP
              valueFrom:
                fieldRef: {fieldPath: status.hostIP}
          volumeMounts: [{name: cni, mountPath: /etc/cni/net.d}]
      volumes:
        - name: cni
          hostPath: {path: /etc/cni/net.d, type: DirectoryOrCreate}
