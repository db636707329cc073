# Prometheus rules. Scrape each replica directly, in a job named lutlock.

groups:
  - name: lutlock
    rules:
      - alert: LutlockDown
        expr: up{job="lutlock"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: LutlockSealed
        expr: lutlock_sealed == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is sealed. Run lutlock unseal."

      - alert: LutlockAuditFailing
        # A nearly full disk takes some commits and not others, which the gauge alone would miss.
        expr: lutlock_audit_writable == 0 or increase(lutlock_audit_commit_failures_total[5m]) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is failing to write its audit log. Check the store."

      - alert: LutlockFallingBack
        expr: increase(lutlock_fallbacks_total{reason!="unsupported"}[5m]) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is using software for a device's work: {{ $labels.reason }}."

      - alert: LutlockDeviceOutOfService
        # Sealing closes the devices.
        expr: lutlock_device_in_service == 0 unless ignoring (device) lutlock_sealed == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Device {{ $labels.device }} of {{ $labels.instance }} is out. /v1/status says why."

      - alert: LutlockInternalErrors
        expr: increase(lutlock_http_responses_total{status="500"}[15m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has met a fault or a tampered row. Read its log."

      - alert: LutlockWorkerDied
        expr: increase(lutlock_worker_restarts_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} had to replace a worker. Read its log."

      - alert: LutlockCertificateExpiring
        expr: lutlock_tls_expiry_time_seconds - time() < 14 * 86400
        labels: {severity: warning}
        annotations:
          summary: "The TLS certificate of {{ $labels.instance }} ends within 14 days."
