"""The web service: the pages, the console and the WebSocket gateway. A client of the public API."""
