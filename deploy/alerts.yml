# Prometheus alert rules. docs/operations.md says what to do about each.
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
      # A worker that was scaled away is no longer a target, so it does not count.
      - alert: FormatterWorkerDown
        expr: >
          up and on (job, instance) last_over_time(ibex_formatter_ready[6h])
          unless on (job, instance) ibex_formatter_ready == 1
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} is down or not ready."}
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
      # The median, so that a few callers with wrong clocks do not raise it.
      - alert: FormatterOverloaded
        expr: >
          histogram_quantile(0.5,
          sum by (job, le) (rate(ibex_formatter_request_wait_seconds_bucket[3m]))) > 0.5
        for: 5m
        labels: {severity: critical}
        annotations: {summary: Most requests wait over half a second for a worker.}
      - alert: FormatterReconnecting
        expr: >
          increase(ibex_formatter_reconnects_total[15m]) > 20
          or time() - ibex_formatter_node_left_timestamp_seconds < 15 * 60
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ with $labels.node }}left the node at {{ . }}, which may be
            frozen or cut from its peers{{ else }}keeps losing the broker{{ end }}.
      - alert: FormatterLogBlocked
        expr: increase(ibex_formatter_log_lines_dropped_total[10m]) > 0
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} is dropping log lines."}

  # These read the broker's own metrics, and name the default queues.
  - name: ibex-context-formatter-queues
    rules:
      # One series for each queue, whichever node leads it. The alerts read the last value of
      # these, so that they stay on for six hours after the broker's metrics vanish.
      - record: ibex:queue_messages
        expr: >
          max by (job, vhost, queue)
          (rabbitmq_detailed_queue_messages{queue=~"ibex.context.format(.dead|ted)?"})
      - record: ibex:queue_messages_ready
        expr: >
          max by (job, vhost, queue)
          (rabbitmq_detailed_queue_messages_ready{queue=~"ibex.context.format(.dead|ted)?"})
      - record: ibex:queue_bytes
        expr: >
          max by (job, vhost, queue)
          (rabbitmq_detailed_queue_messages_bytes{queue=~"ibex.context.format(.dead|ted)?"})
      # A request that is neither ready nor with a worker is waiting to enter the dead queue.
      - record: ibex:requests_awaiting_dead_queue
        expr: >
          max by (job, vhost) (
          rabbitmq_detailed_queue_messages{queue="ibex.context.format"}
          - rabbitmq_detailed_queue_messages_ready - rabbitmq_detailed_queue_messages_unacked)
      # Each of these is 1 or 0 while the metrics exist, so that its last verdict outlasts them.
      - record: ibex:dead_queue_grows
        expr: >
          max by (job, vhost) (ibex:queue_messages{queue="ibex.context.format.dead"})
          > bool max by (job, vhost)
          (last_over_time(ibex:queue_messages{queue="ibex.context.format.dead"}[6h] offset 10m))
      # Whatever the limit is. Under overload some requests are always on their way there, but
      # then the dead queue's depth changes. After a purge, a few may lag behind for minutes.
      - record: ibex:dead_queue_is_full
        expr: >
          sgn(ibex:requests_awaiting_dead_queue > 100 unless on (job, vhost)
          changes(ibex:queue_messages{queue="ibex.context.format.dead"}[3m]) > 0)
          or 0 * ibex:requests_awaiting_dead_queue
      # A reader that drains in batches may never be seen with an empty queue, but the depth falls.
      - record: ibex:replies_are_unread
        expr: >
          max by (job, vhost) (
          (ibex:queue_messages_ready{queue="ibex.context.formatted"} > bool 0)
          * (resets(ibex:queue_messages_ready{queue="ibex.context.formatted"}[15m]) == bool 0))

      - alert: FormatterBrokerMetricsMissing
        expr: >
          count by (job, vhost)
          (last_over_time(ibex:queue_messages[6h]) unless (ibex:queue_messages and ibex:queue_bytes))
          or absent_over_time(ibex:queue_messages[6h])
        for: 2m
        labels: {severity: warning}
        annotations: {summary: The queue alerts lack the broker's metrics.}
      # The lowest count, since a leader that is cut from its peers goes on reporting its last one.
      - alert: FormatterNoConsumer
        expr: min by (job, vhost) (rabbitmq_detailed_queue_consumers{queue="ibex.context.format"}) == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: No worker consumes the request queue.}
      - alert: FormatterBacklog
        expr: >
          max by (job, vhost)
          (last_over_time(ibex:queue_messages_ready{queue="ibex.context.format"}[6h])) > 100
        for: 5m
        labels: {severity: warning}
        annotations: {summary: Requests are waiting for a worker.}
      # The workers know the reason for the letters that they make, and the queue's depth shows the
      # broker's too. A dlq command holds each letter twice for a moment, hence the wait.
      - alert: FormatterDeadLetters
        expr: >
          sum by (job, reason) (increase(ibex_formatter_dead_letters_total[10m])) > 0
          or last_over_time(ibex:dead_queue_grows[6h]) == 1
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: 'Requests are being dead-lettered: {{ or $labels.reason "see dlq list" }}.'
      # 256 MiB is a quarter of the limit in definitions.json. Change both together.
      - alert: FormatterDeadQueueFilling
        expr: >
          max by (job, vhost) (
          last_over_time(ibex:queue_bytes{queue="ibex.context.format.dead"}[6h]) > 256 * 2^20
          or last_over_time(ibex:dead_queue_is_full[6h]) == 1)
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "The dead queue is filling or full, which can block all requests."}
      - alert: FormatterRepliesUnread
        expr: last_over_time(ibex:replies_are_unread[6h]) == 1
        for: 15m
        labels: {severity: warning}
        annotations: {summary: Replies are waiting in the default reply queue.}
