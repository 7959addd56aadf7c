"""The WebSocket gateway: each socket is a `Play` stream in JSON, carried on a shared one."""
