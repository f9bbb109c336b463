# Example Prometheus alert rules. Every server reports the same numbers, hence max by (check).
# The ages suit a schedule of 15 minutes and a weekly sweep.
groups:
  - name: crosscheck
    rules:
      - alert: CrosscheckDriftGrowing
        expr: |
          max by (check) (crosscheck_open_entities) - max by (check) (crosscheck_open_entities offset 1h) > 10
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.check }}: {{ $value }} more entities differ than an hour ago"

      - alert: CrosscheckDiscrepanciesOpen
        expr: max by (check, kind) (crosscheck_open_discrepancies) > 0
        for: 1h
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.check }}: {{ $value }} discrepancies of kind {{ $labels.kind }} are open"

      - alert: CrosscheckBehind
        expr: time() - max by (check) (crosscheck_checked_through_seconds) > 3600
        for: 20m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.check }}: the last hour's changes are not checked"

      - alert: CrosscheckSweepOverdue
        expr: time() - max by (check) (crosscheck_last_sweep_timestamp_seconds) > 8 * 86400
        for: 1h
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.check }}: no sweep has completed in 8 days"

      - alert: CrosscheckRunsFailing
        expr: max by (check) (crosscheck_last_run_status{status="failed"}) == 1
        for: 20m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.check }}: the last run failed"

      - alert: CrosscheckEntitiesUnread
        expr: max by (check) (crosscheck_unsettled_entities{outcome="unread"}) > 0
        for: 1h
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.check }}: {{ $value }} entities cannot be read"

      - alert: CrosscheckDown
        expr: absent(crosscheck_open_entities)
        for: 5m
        labels: {severity: page}
        annotations:
          summary: No crosscheck server can be scraped, or its store is down
