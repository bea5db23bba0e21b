services:
  rabbitmq:
    image: ${RABBITMQ_IMAGE:-rabbitmq:4.2-management}
    hostname: rabbitmq # the node's data is stored under its name
    environment:
      RABBITMQ_DEFAULT_USER: ${RABBITMQ_USER:-guest}
      RABBITMQ_DEFAULT_PASS: ${RABBITMQ_PASSWORD:-guest}
    ports:
      - 127.0.0.1:${RABBITMQ_PORT:-5672}:5672
      - 127.0.0.1:${RABBITMQ_MANAGEMENT_PORT:-15672}:15672
    volumes:
      - rabbitmq:/var/lib/rabbitmq
    healthcheck:
      # Not rabbitmq-diagnostics: run as root during boot, it can write a cookie the node cannot read.
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/5672"]
      interval: 5s
      timeout: 5s
      retries: 24
    restart: unless-stopped

  worker:
    image: ibex-context-formatter
    build: .
    environment:
      IBEX_CONTEXT_FORMATTER_AMQP_URL: amqp://${RABBITMQ_USER:-guest}:${RABBITMQ_PASSWORD:-guest}@rabbitmq:5672/
      # Passed on where set. Addresses are not, since they differ inside a container.
      IBEX_CONTEXT_FORMATTER_QUEUE:
      IBEX_CONTEXT_FORMATTER_REPLY_QUEUE:
      IBEX_CONTEXT_FORMATTER_QUEUE_TYPE:
      IBEX_CONTEXT_FORMATTER_DECLARE:
      IBEX_CONTEXT_FORMATTER_REPLY_TO_PATTERN:
      IBEX_CONTEXT_FORMATTER_PREFETCH:
      IBEX_CONTEXT_FORMATTER_SHUTDOWN_TIMEOUT:
      IBEX_CONTEXT_FORMATTER_MAX_REQUEST_BYTES:
      IBEX_CONTEXT_FORMATTER_MAX_REPLY_BYTES:
      IBEX_CONTEXT_FORMATTER_NONCE_BYTES:
      IBEX_CONTEXT_FORMATTER_NOTICE:
      IBEX_CONTEXT_FORMATTER_HARDEN:
      IBEX_CONTEXT_FORMATTER_WRAP_TOOL_RESULTS:
      IBEX_CONTEXT_FORMATTER_COMPACT:
      IBEX_CONTEXT_FORMATTER_CONTROL_TOKENS:
      IBEX_CONTEXT_FORMATTER_LOG_LEVEL:
    depends_on:
      rabbitmq:
        condition: service_healthy
    read_only: true
    cap_drop: [ALL]
    stop_grace_period: 10s # above SHUTDOWN_TIMEOUT
    restart: unless-stopped

volumes:
  rabbitmq:
