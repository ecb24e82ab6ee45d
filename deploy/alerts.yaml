# Prometheus alert rules for the metrics that the Jobs push. Scrape the Pushgateway with `honor_labels: true`.
# For the Prometheus Operator, put `groups` under the `spec` of a PrometheusRule. docs/on-call.md says what to do about each.
groups:
  - name: temporal-gitops
    rules:
      # A build that was backed out harms no new work, so that alone pages nobody.
      - alert: TemporalGitopsDegraded
        expr: >-
          temporal_gitops_health{status="Degraded"} == 1 unless on (namespace, name)
          (sum by (namespace, name) (temporal_gitops_worker_failures{reason=~"rejected|target-down|group-rejected"} > 0)
          >= on (namespace, name) temporal_gitops_failures)
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.namespace }}/{{ $labels.name }} is Degraded. Run "temporal-gitops status" on it to see why.'
      - alert: TemporalGitopsCurrentNotPolled
        expr: temporal_gitops_worker_failures{reason="current-unpolled"} > 0
        labels: { severity: critical }
        annotations:
          summary: "Work waits for {{ $labels.worker }} in {{ $labels.namespace }}/{{ $labels.name }}, and no worker of its Current version polls."
      # A sweep that starts a pod for such work still reports it, and only the next one can see that the pod serves.
      - alert: TemporalGitopsWorkStranded
        expr: temporal_gitops_stranded == 1
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: 'Work waits for {{ $labels.build_id }} of {{ $labels.worker }}, and no worker does it. Run "temporal-gitops status {{ $labels.namespace }}/{{ $labels.name }}" for the cause. If it has no Deployment, run "temporal-gitops restore {{ $labels.worker }} PATH".'
      - alert: TemporalGitopsCurrentRejected
        expr: temporal_gitops_current_rejected == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "The Current build of {{ $labels.worker }} in {{ $labels.namespace }}/{{ $labels.name }} is rejected, and the one before it cannot serve."
      - alert: TemporalGitopsBuildRejected
        expr: temporal_gitops_worker_failures{reason=~"rejected|target-down|group-rejected"} > 0
        labels: { severity: warning }
        annotations:
          summary: "The build of {{ $labels.worker }} in {{ $labels.namespace }}/{{ $labels.name }} was backed out ({{ $labels.reason }})."
      - alert: TemporalGitopsFailing
        expr: temporal_gitops_failures > 0 unless on (namespace, name) temporal_gitops_health{status="Degraded"} == 1
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "Something keeps failing in {{ $labels.namespace }}/{{ $labels.name }} that does not affect its health, such as cleanup."
      - alert: TemporalGitopsWaitingForPerson
        expr: temporal_gitops_overdue > 0 or on (namespace, name) temporal_gitops_health{status="Suspended"} == 1
        for: 4h
        labels: { severity: info }
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.name }} has been waiting for a person for four hours."
      - alert: TemporalGitopsNearVersionCap
        expr: temporal_gitops_headroom < 3
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Fewer than three more versions of {{ $labels.worker }} in {{ $labels.namespace }}/{{ $labels.name }} fit under its cap."
      # A sweep that stays for a ramp reports at least once an hour.
      - alert: TemporalGitopsSweepsStopped
        expr: time() - temporal_gitops_last_pass_timestamp_seconds > 4500
        labels: { severity: warning }
        annotations:
          summary: "No Job of {{ $labels.namespace }}/{{ $labels.name }} has reported for 75 minutes."
