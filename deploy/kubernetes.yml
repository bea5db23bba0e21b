# Workers, scaled by KEDA. Set the image. The users are those of definitions.json.
#
# The Secret is not in this file, since applying the file again would reset it. Create it first,
# from two files that each hold a URL and no final newline:
#   amqp-url        amqp://ibex-worker:PASSWORD@rabbitmq.default.svc:5672/ibex
#   management-url  http://ibex-scaler:PASSWORD@rabbitmq.default.svc:15672/ibex
#   kubectl create secret generic ibex-formatter --from-file=amqp-url --from-file=management-url
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ibex-formatter
spec:
  selector:
    matchLabels: {app: ibex-formatter}
  template:
    metadata:
      labels: {app: ibex-formatter}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 15 # above SHUTDOWN_TIMEOUT
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: ibex-context-formatter:0.5.0 # build it from the Dockerfile, and push it
          env:
            # A file, so that a rotated password needs no restart.
            - {name: IBEX_CONTEXT_FORMATTER_AMQP_URL_FILE, value: /secrets/amqp-url}
          volumeMounts:
            - {name: secrets, mountPath: /secrets, readOnly: true}
          ports:
            - {name: http, containerPort: 8080}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 1280Mi} # above the peak in docs/reliability.md
            limits: {memory: 3400Mi} # the bound in docs/reliability.md, for the default settings
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      volumes:
        - name: secrets
          secret:
            secretName: ibex-formatter
            items: [{key: amqp-url, path: amqp-url}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: ibex-formatter
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow # or a broker outage would block every node drain
  selector:
    matchLabels: {app: ibex-formatter}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: ibex-formatter
spec:
  secretTargetRef:
    - {parameter: host, name: ibex-formatter, key: management-url}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: ibex-formatter
spec:
  scaleTargetRef: {name: ibex-formatter}
  minReplicaCount: 2 # callers time out, so never scale to zero
  maxReplicaCount: 10
  triggers:
    - type: rabbitmq
      authenticationRef: {name: ibex-formatter}
      metadata:
        protocol: http
        queueName: ibex.context.format
        mode: QueueLength
        value: "64"
        excludeUnacknowledged: "true" # requests in hand are no backlog
    # Requests that expire keep the queue short under overload, but the workers' CPU is then full.
    # This needs the cluster's metrics server.
    - type: cpu
      metricType: Utilization
      metadata: {value: "80"} # percent of the CPU request
---
# For the Prometheus Operator. Without it, remove this and see prometheus.yml.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: ibex-formatter # add the labels that your Prometheus's podMonitorSelector asks for
spec:
  selector:
    matchLabels: {app: ibex-formatter}
  podMetricsEndpoints:
    - {port: http}
