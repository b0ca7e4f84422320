"""The web page, and the HTTP API that it sits on."""
