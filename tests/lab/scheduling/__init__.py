"""remove.capacity against the real kube-scheduler, on generated clusters."""
