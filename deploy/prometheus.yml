# What Prometheus must scrape for alerts.yml and dashboard.json. Set the targets.
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  # One job for each deployment of workers, with each worker's HTTP_PORT as a target.
  - job_name: ibex-formatter
    static_configs: [{targets: ["worker:8080"]}]
  # Every node of the broker, with the rabbitmq_prometheus plugin enabled.
  - job_name: rabbitmq-queues
    metrics_path: /metrics/detailed
    params: {family: [queue_coarse_metrics, queue_metrics]}
    static_configs: [{targets: ["rabbitmq:15692"]}]
