# For promtool. Each replica is well for two minutes, and then all but `well` go wrong.

rule_files: [../../deploy/alerts.yml]

tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="lutlock", instance="well"}', values: 1x5}
      - {series: 'lutlock_sealed{instance="well"}', values: 0x5}
      - {series: 'lutlock_audit_writable{instance="well"}', values: 1x5}
      - {series: 'lutlock_audit_commit_failures_total{instance="well"}', values: 7x5}
      - {series: 'lutlock_device_in_service{instance="well", device="0"}', values: 1x5}
      - {series: 'lutlock_fallbacks_total{instance="well", reason="unsupported"}', values: 0+9x5}
      - {series: 'lutlock_http_responses_total{instance="well", status="400"}', values: 0+9x5}
      - {series: 'lutlock_tls_expiry_time_seconds{instance="well"}', values: 1300000x5}

      - {series: 'up{job="lutlock", instance="gone"}', values: 1 1 0x3}
      - {series: 'lutlock_sealed{instance="sealed"}', values: 0 0 1x3}
      - {series: 'lutlock_device_in_service{instance="sealed", device="0"}', values: 1 1 0x3}
      - {series: 'lutlock_audit_writable{instance="stuck"}', values: 1 1 0x3}
      - {series: 'lutlock_audit_writable{instance="full"}', values: 1x5}
      - {series: 'lutlock_audit_commit_failures_total{instance="full"}', values: 0 0 1+1x3}
      - {series: 'lutlock_device_in_service{instance="unplugged", device="0"}', values: 1 1 0x3}
      - {series: 'lutlock_fallbacks_total{instance="unplugged", reason="device_down"}', values: 0 0 1+1x3}
      - {series: 'lutlock_http_responses_total{instance="faulty", status="500"}', values: 0 0 1x3}
      - {series: 'lutlock_worker_restarts_total{instance="faulty"}', values: 0 0 1x3}
      - {series: 'lutlock_tls_expiry_time_seconds{instance="old"}', values: 1209700x5}

    promql_expr_test:
      - expr: count(ALERTS)
        eval_time: 1m
        exp_samples: []
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="LutlockDown", instance="gone"}', value: 1}
          - {labels: '{alertname="LutlockSealed", instance="sealed"}', value: 1}
          - {labels: '{alertname="LutlockAuditFailing", instance="stuck"}', value: 1}
          - {labels: '{alertname="LutlockAuditFailing", instance="full"}', value: 1}
          - {labels: '{alertname="LutlockDeviceOutOfService", instance="unplugged"}', value: 1}
          - {labels: '{alertname="LutlockFallingBack", instance="unplugged"}', value: 1}
          - {labels: '{alertname="LutlockInternalErrors", instance="faulty"}', value: 1}
          - {labels: '{alertname="LutlockWorkerDied", instance="faulty"}', value: 1}
          - {labels: '{alertname="LutlockCertificateExpiring", instance="old"}', value: 1}
