---
# Alerts for nodes that fail to join. Each has an entry in the runbook, in the collection's docs/alerts.md.
# `runbook_url` leads to the installed copy of that page, which says how to point it at a copy on the web.
# There is one group for each source. `silence_alert` names the alert that fires when that source goes silent.
groups:
  - name: scaleguard.join_watch
    rules:
      - alert: JoinHostMissing
        expr: scaleguard_join_problem{check="join.missing", kind="host"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The host {{ $labels.name }} is in the inventory, but has not joined the cluster.
          runbook: docs/alerts.md#joinhostmissing
          runbook_url: file:///usr/share/ansible/collections/ansible_collections/scaleguard/kube/docs/alerts.md#joinhostmissing
          silence_alert: JoinWatchSilent

      - alert: JoinMachineMissing
        expr: sum without (cause) (scaleguard_join_problem{check="join.missing", kind!="host"})
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: A {{ $labels.kind }} of {{ $labels.name }} has no Node, and its time to join is up.
          runbook: docs/alerts.md#joinmachinemissing
          runbook_url: file:///usr/share/ansible/collections/ansible_collections/scaleguard/kube/docs/alerts.md#joinmachinemissing
          silence_alert: JoinWatchSilent

      - alert: JoinStuck
        expr: scaleguard_join_problem{check="join.stuck"}
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The join of {{ $labels.name }} has stopped halfway ({{ $labels.cause }}).
          runbook: docs/alerts.md#joinstuck
          runbook_url: file:///usr/share/ansible/collections/ansible_collections/scaleguard/kube/docs/alerts.md#joinstuck
          silence_alert: JoinWatchSilent

      - alert: JoinTokenInvalid
        expr: scaleguard_join_problem{check="join.token"}
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No node of {{ $labels.name }} can join with its bootstrap token ({{ $labels.cause }}).
          runbook: docs/alerts.md#jointokeninvalid
          runbook_url: file:///usr/share/ansible/collections/ansible_collections/scaleguard/kube/docs/alerts.md#jointokeninvalid
          silence_alert: JoinWatchSilent

      - alert: JoinChurn
        expr: scaleguard_join_problem{check="join.churn"}
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Machines of {{ $labels.name }} are being created and discarded ({{ $labels.cause }}).
          runbook: docs/alerts.md#joinchurn
          runbook_url: file:///usr/share/ansible/collections/ansible_collections/scaleguard/kube/docs/alerts.md#joinchurn
          silence_alert: JoinWatchSilent

      - alert: JoinControllerBehind
        expr: scaleguard_join_problem{check="join.controller"}
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A change to {{ $labels.kind }} {{ $labels.name }} is not being carried out ({{ $labels.cause }}).
          runbook: docs/alerts.md#joincontrollerbehind
          runbook_url: file:///usr/share/ansible/collections/ansible_collections/scaleguard/kube/docs/alerts.md#joincontrollerbehind
          silence_alert: JoinWatchSilent

      - alert: JoinQuarantined
        expr: scaleguard_join_problem{check="join.quarantine"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The node {{ $labels.name }} is still in quarantine, and gets no workloads.
          runbook: docs/alerts.md#joinquarantined
          runbook_url: file:///usr/share/ansible/collections/ansible_collections/scaleguard/kube/docs/alerts.md#joinquarantined
          silence_alert: JoinWatchSilent

      - alert: AlertCannotFire
        expr: scaleguard_join_problem{check="alert.series", status="fail"}
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The alert {{ $labels.name }} cannot fire ({{ $labels.cause }}).
          runbook: docs/alerts.md#alertcannotfire
          runbook_url: file:///usr/share/ansible/collections/ansible_collections/scaleguard/kube/docs/alerts.md#alertcannotfire
          silence_alert: JoinWatchSilent

      - alert: JoinWatchBlind
        expr: >-
          scaleguard_join_findings{status="unknown"} > 0
          and ignoring (check, status)
          scaleguard_join_watch_last_completed_timestamp_seconds >= scaleguard_join_watch_last_started_timestamp_seconds
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The watcher {{ $labels.watch }} cannot read all that {{ $labels.check }} needs.
          runbook: docs/alerts.md#joinwatchblind
          runbook_url: file:///usr/share/ansible/collections/ansible_collections/scaleguard/kube/docs/alerts.md#joinwatchblind
          silence_alert: JoinWatchSilent

      - alert: JoinWatchStale
        expr: time() - scaleguard_join_watch_last_completed_timestamp_seconds > 900
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: The watcher {{ $labels.watch }} has stopped completing its passes.
          runbook: docs/alerts.md#joinwatchstale
          runbook_url: file:///usr/share/ansible/collections/ansible_collections/scaleguard/kube/docs/alerts.md#joinwatchstale
          silence_alert: JoinWatchSilent

      - alert: JoinWatchSilent
        expr: >-
          group by (watch) (max_over_time(scaleguard_join_watch_last_completed_timestamp_seconds[6h]))
          unless on (watch) scaleguard_join_watch_last_completed_timestamp_seconds
          or on () absent(scaleguard_join_watch_last_completed_timestamp_seconds)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Prometheus is not getting the metrics of a join watcher.
          runbook: docs/alerts.md#joinwatchsilent
          runbook_url: file:///usr/share/ansible/collections/ansible_collections/scaleguard/kube/docs/alerts.md#joinwatchsilent

  # These are quiet until a run with scaleguard_as_new has written its metrics.
  - name: scaleguard.as_new
    rules:
      - alert: AsNewFailed
        expr: scaleguard_as_new_verdict{verdict="fail"} == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: The nightly check {{ $labels.watch }} says that a new node could not be added.
          runbook: docs/alerts.md#asnewfailed
          runbook_url: file:///usr/share/ansible/collections/ansible_collections/scaleguard/kube/docs/alerts.md#asnewfailed
          silence_alert: AsNewSilent

      - alert: AsNewStale
        expr: time() - scaleguard_as_new_last_run_timestamp_seconds > 26 * 3600
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: The nightly check {{ $labels.watch }} has not run for more than a day.
          runbook: docs/alerts.md#asnewstale
          runbook_url: file:///usr/share/ansible/collections/ansible_collections/scaleguard/kube/docs/alerts.md#asnewstale
          silence_alert: AsNewSilent

      - alert: AsNewSilent
        expr: >-
          group by (watch) (max_over_time(scaleguard_as_new_last_run_timestamp_seconds[2d]))
          unless on (watch) scaleguard_as_new_last_run_timestamp_seconds
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Prometheus is no longer getting the metrics of the nightly check {{ $labels.watch }}.
          runbook: docs/alerts.md#asnewsilent
          runbook_url: file:///usr/share/ansible/collections/ansible_collections/scaleguard/kube/docs/alerts.md#asnewsilent
          silence_alert: AsNewSilent

  - name: scaleguard.karpenter
    rules:
      # Karpenter deletes such a claim after 15 minutes.
      - alert: KarpenterNodeClaimNotRegistered
        expr: max by (cluster, name) (operator_nodeclaim_status_condition_count{type="Registered", status!="True"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The NodeClaim {{ $labels.name }} has no Node.
          runbook: docs/alerts.md#karpenternodeclaimnotregistered
          runbook_url: file:///usr/share/ansible/collections/ansible_collections/scaleguard/kube/docs/alerts.md#karpenternodeclaimnotregistered
          silence_alert: KarpenterSilent

      # Before Karpenter 1.7 the reason was liveness.
      # increase() misses the value at which a series first appears, so a series that is new within the hour counts
      # in full. That needs its source to have been scraped an hour ago: to a fresh Prometheus every series is new.
      - alert: KarpenterRegistrationTimeouts
        expr: >-
          sum by (cluster, nodepool) (
            max_over_time(
              karpenter_nodeclaims_disrupted_total{reason=~"registration_timeout|launch_timeout|liveness"}[1h]
            )
            unless max_over_time(karpenter_nodeclaims_disrupted_total[1h] offset 1h)
            and on (cluster) karpenter_build_info offset 1h
            or increase(karpenter_nodeclaims_disrupted_total{reason=~"registration_timeout|launch_timeout|liveness"}[1h])
          ) >= 2
        labels: {severity: critical}
        annotations:
          summary: Karpenter keeps discarding machines of {{ $labels.nodepool }} that never join.
          runbook: docs/alerts.md#karpenterregistrationtimeouts
          runbook_url: file:///usr/share/ansible/collections/ansible_collections/scaleguard/kube/docs/alerts.md#karpenterregistrationtimeouts
          silence_alert: KarpenterSilent

      - alert: KarpenterNodePoolNotRegistering
        expr: >-
          max by (cluster, name) (
            operator_nodepool_status_condition_count{type="NodeRegistrationHealthy", status="False"}
          ) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The latest launches of the NodePool {{ $labels.name }} did not join.
          runbook: docs/alerts.md#karpenternodepoolnotregistering
          runbook_url: file:///usr/share/ansible/collections/ansible_collections/scaleguard/kube/docs/alerts.md#karpenternodepoolnotregistering
          silence_alert: KarpenterSilent

      - alert: KarpenterSilent
        expr: >-
          group(scaleguard_join_karpenter_installed == 1 or max_over_time(karpenter_build_info[6h]))
          unless on () karpenter_build_info
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Karpenter is installed, but Prometheus is not getting its metrics.
          runbook: docs/alerts.md#karpentersilent
          runbook_url: file:///usr/share/ansible/collections/ansible_collections/scaleguard/kube/docs/alerts.md#karpentersilent
          silence_alert: KarpenterSilent

  - name: scaleguard.cluster_autoscaler
    rules:
      # Every scale-up has nodes in the state unregistered; these have had their --max-node-provision-time.
      - alert: AutoscalerNodesUnregistered
        expr: max by (cluster) (max_over_time(cluster_autoscaler_nodes_count{state="longUnregistered"}[20m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Machines that cluster-autoscaler asked for have not joined.
          runbook: docs/alerts.md#autoscalernodesunregistered
          runbook_url: file:///usr/share/ansible/collections/ansible_collections/scaleguard/kube/docs/alerts.md#autoscalernodesunregistered
          silence_alert: AutoscalerSilent

      # A new series counts in full, as in KarpenterRegistrationTimeouts.
      - alert: AutoscalerScaleUpTimeouts
        expr: >-
          sum by (cluster) (
            max_over_time(cluster_autoscaler_failed_scale_ups_total{reason="timeout"}[1h])
            unless max_over_time(cluster_autoscaler_failed_scale_ups_total[1h] offset 1h)
            and on (cluster) cluster_autoscaler_nodes_count offset 1h
            or increase(cluster_autoscaler_failed_scale_ups_total{reason="timeout"}[1h])
          ) >= 2
        labels: {severity: critical}
        annotations:
          summary: The scale-ups of cluster-autoscaler keep timing out.
          runbook: docs/alerts.md#autoscalerscaleuptimeouts
          runbook_url: file:///usr/share/ansible/collections/ansible_collections/scaleguard/kube/docs/alerts.md#autoscalerscaleuptimeouts
          silence_alert: AutoscalerSilent

      - alert: AutoscalerSilent
        expr: >-
          group(
            kube_deployment_spec_replicas{deployment=~"(.*-)?cluster-autoscaler"} > 0
            or max_over_time(cluster_autoscaler_nodes_count[6h])
          ) unless on () cluster_autoscaler_nodes_count
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: cluster-autoscaler is installed, but Prometheus is not getting its metrics.
          runbook: docs/alerts.md#autoscalersilent
          runbook_url: file:///usr/share/ansible/collections/ansible_collections/scaleguard/kube/docs/alerts.md#autoscalersilent
          silence_alert: AutoscalerSilent

  - name: scaleguard.kube_state_metrics
    rules:
      # No condition says pending, but a request that was not granted has no certificate.
      - alert: KubeletCertificateNotIssued
        expr: >-
          count by (cluster) (
            kube_certificatesigningrequest_cert_length{signer_name="kubernetes.io/kube-apiserver-client-kubelet"} == 0
            and kube_certificatesigningrequest_created < time() - 300
          )
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Kubelets have asked for a client certificate, and have not got one.
          runbook: docs/alerts.md#kubeletcertificatenotissued
          runbook_url: file:///usr/share/ansible/collections/ansible_collections/scaleguard/kube/docs/alerts.md#kubeletcertificatenotissued
          silence_alert: KubeStateMetricsSilent

      - alert: NewNodeNotReady
        expr: >-
          max by (cluster, node) (kube_node_status_condition{condition="Ready", status="true"}) == 0
          and on (cluster, node) kube_node_created > time() - 3600
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The new node {{ $labels.node }} is not Ready.
          runbook: docs/alerts.md#newnodenotready
          runbook_url: file:///usr/share/ansible/collections/ansible_collections/scaleguard/kube/docs/alerts.md#newnodenotready
          silence_alert: KubeStateMetricsSilent

      - alert: KubeStateMetricsSilent
        expr: absent(kube_node_created)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Prometheus is not getting the node metrics of kube-state-metrics.
          runbook: docs/alerts.md#kubestatemetricssilent
          runbook_url: file:///usr/share/ansible/collections/ansible_collections/scaleguard/kube/docs/alerts.md#kubestatemetricssilent

  - name: scaleguard.apiserver
    rules:
      # A refused token counts as an error, not as a failure.
      - alert: ApiServerRefusesTokens
        expr: sum by (cluster) (rate(authentication_attempts{result="error"}[5m])) > 0.1
        for: 15m
        labels: {severity: info}
        annotations:
          summary: The API server keeps refusing credentials, perhaps those of a joining node.
          runbook: docs/alerts.md#apiserverrefusestokens
          runbook_url: file:///usr/share/ansible/collections/ansible_collections/scaleguard/kube/docs/alerts.md#apiserverrefusestokens
          silence_alert: ApiServerSilent

      - alert: ApiServerSilent
        expr: absent(authentication_attempts)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Prometheus is not getting the authentication metrics of the API server.
          runbook: docs/alerts.md#apiserversilent
          runbook_url: file:///usr/share/ansible/collections/ansible_collections/scaleguard/kube/docs/alerts.md#apiserversilent
