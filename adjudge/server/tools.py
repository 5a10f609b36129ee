"""Decisions as the tools of an MCP server on stdio."""

from __future__ import annotations

import asyncio
import importlib.metadata
import json
from collections.abc import Mapping
from typing import Any

from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server

from adjudge.modules.core.decision import Decision
from adjudge.modules.core.result import Result, error_result
from adjudge.runtime.errors import InputError
from adjudge.runtime.text import did_you_mean, one_line
from adjudge.server.bodies import row_and_answer
from adjudge.server.programs import Served

_TRUST = "Read `source` in the result: a fallback is only a guess, and null means no answer."
_MOST_LISTED = 50


def _tool(name: str, decision: Decision[Any]) -> types.Tool:
    row, answer = row_and_answer(decision)
    inputs, known = row.model_json_schema(), list(getattr(decision, "types", None) or ())
    purpose = one_line(decision.declared["predict"].instructions).partition(". ")[0].rstrip(".")
    if known:
        inputs["properties"].pop("types", None)
        purpose += (
            f". The types are {', '.join(known[:_MOST_LISTED])}{' and more' * (len(known) > _MOST_LISTED)}"
        )
    return types.Tool(
        name=name,
        description=f"{purpose}. {_TRUST}",
        input_schema=inputs,
        output_schema=answer.model_json_schema(),
        annotations=types.ToolAnnotations(read_only_hint=True),
    )


def serve_tools(served: Mapping[str, Served]) -> None:
    async def listed(context: Any, request: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_tool(name, each.decision) for name, each in served.items()])

    async def called(context: Any, request: types.CallToolRequestParams) -> types.CallToolResult:
        result: Result[Any]
        try:
            if (each := served.get(request.name)) is None:
                raise InputError(f"there is no such decision. {did_you_mean(request.name, served)}")
            await asyncio.to_thread(each.refresh)
            result = await each.decision.acall(**(request.arguments or {}))
        except Exception as error:
            result = error_result(error, request.name)
        text = types.TextContent(type="text", text=json.dumps(result.to_dict()))
        return types.CallToolResult(
            content=[text], structured_content=result.to_dict(), is_error=result.source is None
        )

    async def run() -> None:
        version = importlib.metadata.version("adjudge")
        server: Server[Any] = Server("adjudge", version=version, on_list_tools=listed, on_call_tool=called)
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    asyncio.run(run())
