# Prometheus rules for a job called "autocomplete", which scrapes /metrics with a bearer token.
groups:
  - name: autocomplete
    rules:
      - alert: AutocompleteDown
        expr: up{job="autocomplete"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not answer, or refuses the token."

      - alert: AutocompleteCommitsFailing
        expr: rate(autocomplete_commit_failures_total[2m]) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Searches on {{ $labels.instance }} are not being stored. Its log says why."

      - alert: AutocompleteStale
        expr: autocomplete_cache_lag_seconds > 60
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} does not follow the database, so it misses new blocks."

      - alert: AutocompleteSlow
        expr: >
          histogram_quantile(0.99, sum by (instance, le) (
            rate(autocomplete_request_seconds_bucket{route="/suggest"}[5m])
          )) > 0.1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "One suggestion in a hundred on {{ $labels.instance }} takes over 100 ms."
