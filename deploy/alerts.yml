# Prometheus alert rules. docs/operations.md says what to do about each.
groups:
  - name: ibex-context-formatter
    rules:
      - alert: FormatterDown
        expr: max(ibex_formatter_ready) == 0 or absent(ibex_formatter_ready)
        for: 1m
        labels: {severity: critical}
        annotations: {summary: No formatter worker is ready.}
      - alert: FormatterDeadLetters
        expr: sum by (reason) (increase(ibex_formatter_dead_letters_total[10m])) > 0
        labels: {severity: warning}
        annotations: {summary: "Requests are being dead-lettered: {{ $labels.reason }}."}
      - alert: FormatterRefusals
        expr: >
          sum(rate(ibex_formatter_requests_total{outcome="error"}[5m]))
          / sum(rate(ibex_formatter_requests_total[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations: {summary: Over 5% of requests are refused.}
      - alert: FormatterSlow
        expr: >
          histogram_quantile(0.99,
          sum by (le) (rate(ibex_formatter_request_duration_seconds_bucket[5m]))) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: The slowest 1% of requests take over 100 ms in the worker.}
      - alert: FormatterReconnecting
        expr: increase(ibex_formatter_reconnects_total[15m]) > 20
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} keeps losing the broker."}
