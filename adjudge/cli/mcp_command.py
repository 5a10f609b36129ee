"""`adjudge mcp`: decisions as tools for an agent."""

from __future__ import annotations

import argparse
from typing import Any

from adjudge.cli.targets import add_result_options, add_shared_options
from adjudge.runtime.errors import require_extra


def add_to(commands: Any) -> None:
    parser = commands.add_parser("mcp", help="offer decisions as the tools of an MCP server on stdio")
    parser.add_argument(
        "targets", metavar="TARGET", nargs="*", help="as for serve (default: the built-in decisions)"
    )
    add_result_options(parser)
    add_shared_options(parser)
    parser.set_defaults(handler=run)


def run(options: argparse.Namespace) -> int:
    require_extra("mcp", "adjudge mcp", "mcp")
    from adjudge.cli.served import served_for
    from adjudge.server.tools import serve_tools

    serve_tools(served_for(options, with_built_ins=not options.targets))
    return 0
