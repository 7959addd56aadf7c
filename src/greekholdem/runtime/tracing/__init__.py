"""Traces of hands, buy-ins and cash-outs. Only `otel.py` imports OpenTelemetry."""
