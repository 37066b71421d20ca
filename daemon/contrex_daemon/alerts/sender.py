"""The process that sends one message: see delivery.py. With no message it only checks the URL."""

import json
import sys

import apprise

url, message = json.load(sys.stdin)
endpoint = apprise.Apprise()
if not endpoint.add(url):
    sys.exit(2)
if message and not endpoint.notify(**message, body_format=apprise.NotifyFormat.TEXT):
    sys.exit(1)
