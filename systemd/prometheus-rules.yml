# Sample alert rules for /metrics, scraped as the job "contrex".
groups:
  - name: contrex
    rules:
      - alert: ContrexUnreachable
        expr: up{job="contrex"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: contrex serve does not answer, so no other rule here can fire.

      - alert: ContrexForecastsStopped
        expr: contrex_forecast_available == 0 or contrex_forecasts_stopped == 1
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: There is no current forecast. See journalctl -u contrex.

      - alert: ContrexNotLive
        expr: contrex_info{database!="live"}
        labels: {severity: warning}
        annotations:
          summary: The dashboard serves a {{ $labels.database }} database.

      # The fallback is there to bridge short gaps.
      - alert: ContrexOnFallback
        expr: contrex_basis{basis="full"} == 0
        for: 3h
        labels: {severity: warning}
        annotations:
          summary: Forecasts lack fresh magnetic records or flare reports.

      - alert: ContrexSourceDown
        expr: contrex_source_up == 0
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.source }} has failed for two hours."
