# Prometheus alert rules for the metrics that the Jobs push. Scrape the Pushgateway with `honor_labels: true`.
# For the Prometheus Operator, put `groups` under the `spec` of a PrometheusRule. docs/on-call.md says what to do about each.
# Only a fault that harms work is critical. docs/reasons.md marks the reasons that do.
groups:
  - name: temporal-gitops
    rules:
      - alert: TemporalGitopsCurrentNotPolled
        expr: temporal_gitops_worker_failures{reason="current-unpolled"} > 0
        labels: { severity: critical }
        annotations:
          summary: "Work waits for {{ $labels.worker }} in {{ $labels.namespace }}/{{ $labels.name }}, and no worker of its Current version polls."
      - alert: TemporalGitopsBadBuildServing
        expr: temporal_gitops_bad_build_percentage > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "A build of {{ $labels.worker }} in {{ $labels.namespace }}/{{ $labels.name }} should have been backed out, and still takes {{ $value }}% of new work."
      # A sweep that starts a pod for waiting work still reports it, and only the next one can see that the pod serves.
      # The reason that is left out has paged already, in the first rule.
      - alert: TemporalGitopsWorkHarmed
        expr: temporal_gitops_work_harmed{reason!="current-unpolled"} > 0
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: 'The work of {{ $labels.kind }} {{ $labels.object }} fails or does not get done ({{ $labels.reason }}). Run "temporal-gitops status {{ $labels.namespace }}/{{ $labels.name }}" for the cause and the next step.'
      - alert: TemporalGitopsDegraded
        expr: temporal_gitops_health{status="Degraded"} == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.namespace }}/{{ $labels.name }} is Degraded. Run "temporal-gitops status" on it to see why.'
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
      # Nothing shows that work is harmed, but no rule above could tell if it were.
      - alert: TemporalGitopsRampUnwatched
        expr: >-
          temporal_gitops_ramp_percentage > 0
          and on (namespace, name) time() - temporal_gitops_last_pass_timestamp_seconds > 4500
        labels: { severity: warning }
        annotations:
          summary: "A new build of {{ $labels.worker }} in {{ $labels.namespace }}/{{ $labels.name }} takes {{ $value }}% of new work, and the sweeps have stopped. Unless the watcher still runs, nothing would back it out."
