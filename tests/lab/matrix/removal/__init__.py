"""The matrix of removals: pre_remove against kubespray's real remove-node.yml."""
