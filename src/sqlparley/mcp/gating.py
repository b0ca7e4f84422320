"""The web server's `Gate`, with refusals in the form that an MCP client shows to its user."""

import json

from mcp.types import INVALID_REQUEST

from sqlparley.access import Access, App, Gate, Message, Receive, Send

PASSED = "sqlparley.passed"


def gated(app: App, access: Access) -> App:
    async def inside(scope: Message, receive: Receive, send: Send) -> None:
        scope[PASSED] = True
        await app(scope, receive, send)

    gate = Gate(inside, access)

    async def outside(scope: Message, receive: Receive, send: Send) -> None:
        async def reword(message: Message) -> None:
            await send(message if PASSED in scope else _as_json_rpc(message))

        await gate(scope, receive, reword)

    return outside


def _as_json_rpc(message: Message) -> Message:
    if "headers" in message:
        return {**message, "headers": [h for h in message["headers"] if h[0] != b"content-length"]}
    if "body" in message:
        error = {"code": INVALID_REQUEST, "message": json.loads(message["body"])["error"]}
        body = json.dumps({"jsonrpc": "2.0", "id": None, "error": error})
        return {**message, "body": body.encode()}
    return message
