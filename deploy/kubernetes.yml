# Workers, scaled by KEDA. Set the image and the two URLs. The users are those of definitions.json.
apiVersion: v1
kind: Secret
metadata:
  name: ibex-formatter
stringData:
  amqp-url: amqp://ibex-worker:CHANGE-ME@rabbitmq.default.svc:5672/ibex
  management-url: http://ibex-scaler:CHANGE-ME@rabbitmq.default.svc:15672/ibex
---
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
          image: ibex-context-formatter:0.2.0 # build it from the Dockerfile, and push it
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
            requests: {cpu: 500m, memory: 128Mi}
            limits: {memory: 3Gi} # the bound in docs/reliability.md, for the default settings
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
