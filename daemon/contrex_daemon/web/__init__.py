"""The dashboard, the JSON API and the monitoring endpoints. Nothing here writes."""
