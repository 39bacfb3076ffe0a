"""An MCP server over standard streams, with one tool and no dependencies."""

import json
import sys
from datetime import UTC, datetime

TOOLS = [{"name": "now", "description": "The time in UTC.", "inputSchema": {"type": "object"}}]


def answer(method: str, params: dict) -> dict:
    if method == "initialize":
        about = {"name": "example", "version": "1"}
        return {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}}
    if method == "tools/list":
        return {"result": {"tools": TOOLS}}
    if method == "tools/call" and params["name"] == "now":
        return {"result": {"content": [{"type": "text", "text": datetime.now(UTC).isoformat()}]}}
    if method == "ping":
        return {"result": {}}
    return {"error": {"code": -32601, "message": "Method not found"}}


for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        reply = answer(request["method"], request.get("params", {}))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
