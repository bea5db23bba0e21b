# Run with: promtool test rules tests/deploy/alerts.yml
rule_files: [../../deploy/alerts.yml]
evaluation_interval: 1m
tests:
  - name: one deployment is not ready, beside a healthy one
    interval: 1m
    input_series:
      - series: 'ibex_formatter_ready{job="a"}'
        values: 1x20
      - series: 'ibex_formatter_ready{job="b"}'
        values: 1x5 0x15
    alert_rule_test:
      - {alertname: FormatterDown, eval_time: 4m, exp_alerts: []}
      - alertname: FormatterDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: {job: b, severity: critical}
            exp_annotations: {summary: "No formatter worker is ready."}
  - name: one deployment has vanished, beside a healthy one
    interval: 1m
    input_series:
      - series: 'ibex_formatter_ready{job="a"}'
        values: 1x20
      - series: 'ibex_formatter_ready{job="b"}'
        values: 1x5 stale
    alert_rule_test:
      - {alertname: FormatterDown, eval_time: 4m, exp_alerts: []}
      - alertname: FormatterDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: b, severity: critical}
            exp_annotations: {summary: "No formatter worker is ready."}
  - name: no worker was ever scraped
    interval: 1m
    input_series:
      - series: 'up{job="other"}'
        values: 1x5
    alert_rule_test:
      - alertname: FormatterDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No formatter worker is ready."}
  - name: a worker dead-letters
    interval: 1m
    input_series:
      - series: 'ibex_formatter_dead_letters_total{job="a", reason="reply_unconfirmed"}'
        values: 0x5 1x5
    alert_rule_test:
      - {alertname: FormatterDeadLetters, eval_time: 4m, exp_alerts: []}
      - alertname: FormatterDeadLetters
        eval_time: 10m
        exp_alerts:
          - exp_labels: {job: a, reason: reply_unconfirmed, severity: warning}
            exp_annotations: {summary: "Requests are being dead-lettered: reply_unconfirmed."}
  - name: a small deployment refuses, beside a large one
    interval: 1m
    input_series:
      - series: 'ibex_formatter_requests_total{job="a", outcome="ok"}'
        values: 0+10000x20
      - series: 'ibex_formatter_requests_total{job="b", outcome="error"}'
        values: 0+5x20
    alert_rule_test:
      - {alertname: FormatterRefusals, eval_time: 5m, exp_alerts: []}
      - alertname: FormatterRefusals
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: b, severity: warning}
            exp_annotations: {summary: "Over 5% of requests are refused."}
  - name: requests are slow
    interval: 1m
    input_series:
      - series: 'ibex_formatter_request_duration_seconds_bucket{job="a", le="0.1"}'
        values: 0+90x20
      - series: 'ibex_formatter_request_duration_seconds_bucket{job="a", le="1.0"}'
        values: 0+100x20
      - series: 'ibex_formatter_request_duration_seconds_bucket{job="a", le="+Inf"}'
        values: 0+100x20
    alert_rule_test:
      - {alertname: FormatterSlow, eval_time: 5m, exp_alerts: []}
      - alertname: FormatterSlow
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: a, severity: warning}
            exp_annotations: {summary: "The slowest 1% of requests take over 100 ms in the worker."}
  - name: a worker keeps reconnecting
    interval: 1m
    input_series:
      - series: 'ibex_formatter_reconnects_total{instance="w"}'
        values: 0+3x15
    alert_rule_test:
      - {alertname: FormatterReconnecting, eval_time: 2m, exp_alerts: []}
      - alertname: FormatterReconnecting
        eval_time: 15m
        exp_alerts:
          - exp_labels: {instance: w, severity: warning}
            exp_annotations: {summary: "w keeps losing the broker."}
  - name: a worker left a node once
    interval: 1m
    input_series:
      - series: 'ibex_formatter_node_left_timestamp_seconds{instance="w", node="mq1:5672"}'
        values: _x5 300x30
    alert_rule_test:
      - alertname: FormatterReconnecting
        eval_time: 6m
        exp_alerts:
          - exp_labels: {instance: w, node: "mq1:5672", severity: warning}
            exp_annotations: {summary: "w left the node at mq1:5672, which may be frozen or cut from its peers."}
      - {alertname: FormatterReconnecting, eval_time: 21m, exp_alerts: []}
  - name: one worker dies, one is scaled away, one is healthy, and another program is down
    interval: 1m
    input_series:
      - {series: 'up{job="a", instance="dies"}', values: 1x5 0x15}
      - {series: 'ibex_formatter_ready{job="a", instance="dies"}', values: 1x5 stale}
      - {series: 'up{job="a", instance="scaled"}', values: 1x5 stale}
      - {series: 'ibex_formatter_ready{job="a", instance="scaled"}', values: 1x5 stale}
      - {series: 'up{job="a", instance="healthy"}', values: 1x20}
      - {series: 'ibex_formatter_ready{job="a", instance="healthy"}', values: 1x20}
      - {series: 'up{job="other", instance="program"}', values: 0x20}
    alert_rule_test:
      - {alertname: FormatterWorkerDown, eval_time: 7m, exp_alerts: []}
      - alertname: FormatterWorkerDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: {job: a, instance: dies, severity: critical}
            exp_annotations: {summary: "dies is down or not ready."}
  - name: a leader that was cut off still reports consumers, and the new one has none
    interval: 1m
    input_series:
      - series: 'rabbitmq_detailed_queue_consumers{job="mq", vhost="ibex", queue="ibex.context.format", instance="a"}'
        values: 2x20
      - series: 'rabbitmq_detailed_queue_consumers{job="mq", vhost="ibex", queue="ibex.context.format", instance="b"}'
        values: _x5 0x15
    alert_rule_test:
      - {alertname: FormatterNoConsumer, eval_time: 4m, exp_alerts: []}
      - alertname: FormatterNoConsumer
        eval_time: 7m
        exp_alerts:
          - exp_labels: {job: mq, vhost: ibex, severity: critical}
            exp_annotations: {summary: "No worker consumes the request queue."}
  - name: a log is blocked
    interval: 1m
    input_series:
      - series: 'ibex_formatter_log_lines_dropped_total{instance="w"}'
        values: 0x5 9x5
    alert_rule_test:
      - {alertname: FormatterLogBlocked, eval_time: 4m, exp_alerts: []}
      - alertname: FormatterLogBlocked
        eval_time: 8m
        exp_alerts:
          - exp_labels: {instance: w, severity: warning}
            exp_annotations: {summary: "w is dropping log lines."}
  - name: a backlog
    interval: 1m
    input_series:
      - series: 'rabbitmq_detailed_queue_messages_ready{job="mq", vhost="ibex", queue="ibex.context.format"}'
        values: 0+50x15
    alert_rule_test:
      - {alertname: FormatterBacklog, eval_time: 6m, exp_alerts: []}
      - alertname: FormatterBacklog
        eval_time: 10m
        exp_alerts:
          - exp_labels: {job: mq, vhost: ibex, severity: warning}
            exp_annotations: {summary: "Requests are waiting for a worker."}
  - name: requests expire, after a dlq command that raised nothing
    interval: 1m
    input_series:
      - series: 'rabbitmq_detailed_queue_messages{job="mq", vhost="ibex", queue="ibex.context.format.dead"}'
        values: 5x11 10 5x11 5+1x10
    alert_rule_test:
      - {alertname: FormatterDeadLetters, eval_time: 13m, exp_alerts: []}
      - alertname: FormatterDeadLetters
        eval_time: 32m
        exp_alerts:
          - exp_labels: {job: mq, vhost: ibex, severity: warning}
            exp_annotations: {summary: "Requests are being dead-lettered: see dlq list."}
  - name: nobody reads the replies
    interval: 1m
    input_series:
      - series: 'rabbitmq_detailed_queue_messages_ready{job="mq", vhost="ibex", queue="ibex.context.formatted"}'
        values: 1x20
    alert_rule_test:
      - {alertname: FormatterRepliesUnread, eval_time: 10m, exp_alerts: []}
      - alertname: FormatterRepliesUnread
        eval_time: 16m
        exp_alerts:
          - exp_labels: {job: mq, vhost: ibex, severity: warning}
            exp_annotations: {summary: "Replies are waiting in the default reply queue."}
  - name: one deployment is overloaded, and in another one caller in five has a slow clock
    interval: 1m
    input_series:
      - series: 'ibex_formatter_request_wait_seconds_bucket{job="a", le="0.5"}'
        values: 0+100x5 500x55
      - series: 'ibex_formatter_request_wait_seconds_bucket{job="a", le="10.0"}'
        values: 0+100x60
      - series: 'ibex_formatter_request_wait_seconds_bucket{job="a", le="+Inf"}'
        values: 0+100x60
      - series: 'ibex_formatter_request_wait_seconds_bucket{job="b", le="0.5"}'
        values: 0+80x60
      - series: 'ibex_formatter_request_wait_seconds_bucket{job="b", le="10.0"}'
        values: 0+100x60
      - series: 'ibex_formatter_request_wait_seconds_bucket{job="b", le="+Inf"}'
        values: 0+100x60
    alert_rule_test:
      - {alertname: FormatterOverloaded, eval_time: 8m, exp_alerts: []}
      - alertname: FormatterOverloaded
        eval_time: 60m
        exp_alerts:
          - exp_labels: {job: a, severity: critical}
            exp_annotations: {summary: "Most requests wait over half a second for a worker."}
  - name: the dead queue fills, stays full, and is purged
    interval: 1m
    input_series:
      - series: 'rabbitmq_detailed_queue_messages_bytes{job="mq", vhost="ibex", queue="ibex.context.format.dead"}'
        values: 0+50000000x20 1073741824x60 0x5
    alert_rule_test:
      - {alertname: FormatterDeadQueueFilling, eval_time: 5m, exp_alerts: []}
      - alertname: FormatterDeadQueueFilling
        eval_time: 7m
        exp_alerts:
          - exp_labels: {job: mq, vhost: ibex, severity: critical}
            exp_annotations: {summary: "The dead queue is filling or full, which can block all requests."}
      - alertname: FormatterDeadQueueFilling
        eval_time: 80m
        exp_alerts:
          - exp_labels: {job: mq, vhost: ibex, severity: critical}
            exp_annotations: {summary: "The dead queue is filling or full, which can block all requests."}
      - {alertname: FormatterDeadQueueFilling, eval_time: 83m, exp_alerts: []}
  - name: requests expire into a dead queue with a low limit, which is full after 10 minutes
    interval: 1m
    input_series:
      - series: 'rabbitmq_detailed_queue_messages{job="mq", vhost="ibex", queue="ibex.context.format"}'
        values: 300x10 200+100x9 1100x60
      - series: 'rabbitmq_detailed_queue_messages_ready{job="mq", vhost="ibex", queue="ibex.context.format"}'
        values: 36x10 0x70
      - series: 'rabbitmq_detailed_queue_messages_unacked{job="mq", vhost="ibex", queue="ibex.context.format"}'
        values: 64x10 0x70
      - series: 'rabbitmq_detailed_queue_messages{job="mq", vhost="ibex", queue="ibex.context.format.dead"}'
        values: 0+100x10 1000x70
    alert_rule_test:
      - {alertname: FormatterDeadQueueFilling, eval_time: 10m, exp_alerts: []}
      - alertname: FormatterDeadQueueFilling
        eval_time: 80m
        exp_alerts:
          - exp_labels: {job: mq, vhost: ibex, severity: critical}
            exp_annotations: {summary: "The dead queue is filling or full, which can block all requests."}
  - name: the broker's metrics vanish while alerts are on
    interval: 1m
    input_series:
      - series: 'rabbitmq_detailed_queue_messages{job="mq", vhost="ibex", queue="ibex.context.format"}'
        values: 500x20 stale
      - series: 'rabbitmq_detailed_queue_messages_bytes{job="mq", vhost="ibex", queue="ibex.context.format"}'
        values: 9000x20 stale
      - series: 'rabbitmq_detailed_queue_messages_ready{job="mq", vhost="ibex", queue="ibex.context.format"}'
        values: 500x20 stale
      - series: 'rabbitmq_detailed_queue_messages_ready{job="mq", vhost="ibex", queue="ibex.context.formatted"}'
        values: 1x20 stale
      - series: 'rabbitmq_detailed_queue_messages_bytes{job="mq", vhost="ibex", queue="ibex.context.format.dead"}'
        values: 500000000x20 stale
    alert_rule_test:
      - {alertname: FormatterBrokerMetricsMissing, eval_time: 20m, exp_alerts: []}
      - alertname: FormatterBrokerMetricsMissing
        eval_time: 60m
        exp_alerts:
          - exp_labels: {job: mq, vhost: ibex, severity: warning}
            exp_annotations: {summary: "The queue alerts lack the broker's metrics."}
      - alertname: FormatterBacklog
        eval_time: 60m
        exp_alerts:
          - exp_labels: {job: mq, vhost: ibex, severity: warning}
            exp_annotations: {summary: "Requests are waiting for a worker."}
      - alertname: FormatterRepliesUnread
        eval_time: 60m
        exp_alerts:
          - exp_labels: {job: mq, vhost: ibex, severity: warning}
            exp_annotations: {summary: "Replies are waiting in the default reply queue."}
      - alertname: FormatterDeadQueueFilling
        eval_time: 60m
        exp_alerts:
          - exp_labels: {job: mq, vhost: ibex, severity: critical}
            exp_annotations: {summary: "The dead queue is filling or full, which can block all requests."}
  - name: the broker's metrics vanish beside a growing dead queue and a healthy reader
    interval: 1m
    input_series:
      - series: 'rabbitmq_detailed_queue_messages{job="mq", vhost="ibex", queue="ibex.context.format.dead"}'
        values: 0+100x20 stale
      - series: 'rabbitmq_detailed_queue_messages{job="mq", vhost="ibex", queue="ibex.context.format"}'
        values: 500x20 stale
      - series: 'rabbitmq_detailed_queue_messages_ready{job="mq", vhost="ibex", queue="ibex.context.format"}'
        values: 0x20 stale
      - series: 'rabbitmq_detailed_queue_messages_unacked{job="mq", vhost="ibex", queue="ibex.context.format"}'
        values: 0x20 stale
      - series: 'rabbitmq_detailed_queue_messages_ready{job="mq", vhost="ibex", queue="ibex.context.formatted"}'
        values: 5+10x9 5+10x10 stale
    alert_rule_test:
      - {alertname: FormatterRepliesUnread, eval_time: 90m, exp_alerts: []}
      - {alertname: FormatterDeadQueueFilling, eval_time: 90m, exp_alerts: []}
      - alertname: FormatterDeadLetters
        eval_time: 90m
        exp_alerts:
          - exp_labels: {job: mq, vhost: ibex, severity: warning}
            exp_annotations: {summary: "Requests are being dead-lettered: see dlq list."}
  - name: only the node that leads the dead queue vanishes
    interval: 1m
    input_series:
      - series: 'rabbitmq_detailed_queue_messages{job="mq", vhost="ibex", queue="ibex.context.format"}'
        values: 0x20
      - series: 'rabbitmq_detailed_queue_messages_bytes{job="mq", vhost="ibex", queue="ibex.context.format"}'
        values: 0x20
      - series: 'rabbitmq_detailed_queue_messages{job="mq", vhost="ibex", queue="ibex.context.format.dead"}'
        values: 0x5 stale
      - series: 'rabbitmq_detailed_queue_messages_bytes{job="mq", vhost="ibex", queue="ibex.context.format.dead"}'
        values: 0x5 stale
    alert_rule_test:
      - alertname: FormatterBrokerMetricsMissing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: mq, vhost: ibex, severity: warning}
            exp_annotations: {summary: "The queue alerts lack the broker's metrics."}
  - name: the family with the queues' bytes is not scraped
    interval: 1m
    input_series:
      - series: 'rabbitmq_detailed_queue_messages{job="mq", vhost="ibex", queue="ibex.context.format"}'
        values: 0x5
    alert_rule_test:
      - alertname: FormatterBrokerMetricsMissing
        eval_time: 5m
        exp_alerts:
          - exp_labels: {job: mq, vhost: ibex, severity: warning}
            exp_annotations: {summary: "The queue alerts lack the broker's metrics."}
  - name: the broker was never scraped
    interval: 1m
    input_series:
      - series: 'up{job="other"}'
        values: 1x5
    alert_rule_test:
      - alertname: FormatterBrokerMetricsMissing
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "The queue alerts lack the broker's metrics."}
  - name: a backlog ends after its queue has moved to another node
    interval: 1m
    input_series:
      - series: 'rabbitmq_detailed_queue_messages_ready{job="mq", vhost="ibex", queue="ibex.context.format", instance="a"}'
        values: 500x10 stale
      - series: 'rabbitmq_detailed_queue_messages_ready{job="mq", vhost="ibex", queue="ibex.context.format", instance="b"}'
        values: _x11 0x10
    alert_rule_test:
      - {alertname: FormatterBacklog, eval_time: 15m, exp_alerts: []}
  - name: a reader drains the replies in batches, and then stops
    interval: 1m
    input_series:
      - series: 'rabbitmq_detailed_queue_messages_ready{job="mq", vhost="ibex", queue="ibex.context.formatted"}'
        values: 5+10x9 5+10x9 5+10x9 5+10x9 5+10x40
    alert_rule_test:
      - {alertname: FormatterRepliesUnread, eval_time: 19m, exp_alerts: []}
      - {alertname: FormatterRepliesUnread, eval_time: 39m, exp_alerts: []}
      - alertname: FormatterRepliesUnread
        eval_time: 75m
        exp_alerts:
          - exp_labels: {job: mq, vhost: ibex, severity: warning}
            exp_annotations: {summary: "Replies are waiting in the default reply queue."}
  - name: a few expired requests stay behind after a purge
    interval: 1m
    input_series:
      - series: 'rabbitmq_detailed_queue_messages{job="mq", vhost="ibex", queue="ibex.context.format"}'
        values: 4x20
      - series: 'rabbitmq_detailed_queue_messages_ready{job="mq", vhost="ibex", queue="ibex.context.format"}'
        values: 0x20
      - series: 'rabbitmq_detailed_queue_messages_unacked{job="mq", vhost="ibex", queue="ibex.context.format"}'
        values: 0x20
      - series: 'rabbitmq_detailed_queue_messages{job="mq", vhost="ibex", queue="ibex.context.format.dead"}'
        values: 3000x20
    alert_rule_test:
      - {alertname: FormatterDeadQueueFilling, eval_time: 20m, exp_alerts: []}
