# Prometheus alert rules. docs/operations.md says what to do about each, and how to scrape.
groups:
  - name: ibex-context-formatter
    rules:
      # A job that has vanished is remembered for six hours.
      - alert: FormatterDown
        expr: >
          count by (job) (last_over_time(ibex_formatter_ready[6h]))
          unless count by (job) (ibex_formatter_ready == 1)
          or absent_over_time(ibex_formatter_ready[6h])
        for: 1m
        labels: {severity: critical}
        annotations: {summary: No formatter worker is ready.}
      - alert: FormatterDeadLetters
        expr: sum by (job, reason) (increase(ibex_formatter_dead_letters_total[10m])) > 0
        labels: {severity: warning}
        annotations: {summary: "Requests are being dead-lettered: {{ $labels.reason }}."}
      - alert: FormatterRefusals
        expr: >
          sum by (job) (rate(ibex_formatter_requests_total{outcome="error"}[5m]))
          / sum by (job) (rate(ibex_formatter_requests_total[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations: {summary: Over 5% of requests are refused.}
      - alert: FormatterSlow
        expr: >
          histogram_quantile(0.99,
          sum by (job, le) (rate(ibex_formatter_request_duration_seconds_bucket[5m]))) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: The slowest 1% of requests take over 100 ms in the worker.}
      - alert: FormatterReconnecting
        expr: increase(ibex_formatter_reconnects_total[15m]) > 20
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} keeps losing the broker."}
      - alert: FormatterLogBlocked
        expr: increase(ibex_formatter_log_lines_dropped_total[10m]) > 0
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} is dropping log lines."}

  # These read the broker's own metrics, and name the default queues.
  - name: ibex-context-formatter-queues
    rules:
      - alert: FormatterBacklog
        expr: >
          max by (job, vhost)
          (rabbitmq_detailed_queue_messages_ready{queue="ibex.context.format"}) > 100
        for: 5m
        labels: {severity: warning}
        annotations: {summary: Requests are waiting for a worker.}
      # A dlq command holds each letter twice for a moment, hence the wait.
      - alert: FormatterDeadQueueGrows
        expr: >
          max by (job, vhost) (rabbitmq_detailed_queue_messages{queue="ibex.context.format.dead"})
          > max by (job, vhost)
          (rabbitmq_detailed_queue_messages{queue="ibex.context.format.dead"} offset 10m)
        for: 3m
        labels: {severity: warning}
        annotations: {summary: Requests are expiring or being dead-lettered.}
      - alert: FormatterRepliesUnread
        expr: >
          max by (job, vhost)
          (rabbitmq_detailed_queue_messages_ready{queue="ibex.context.formatted"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: Replies are waiting in the default reply queue.}
