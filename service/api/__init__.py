"""REST and the WebSocket: thin adapters round a running site."""
