"""A pydantic-ai tool: the agent asks a program in place of guessing."""

from pydantic_ai import Agent


def build(router, model) -> Agent:
    agent = Agent(model)

    @agent.tool_plain
    async def team_for(message: str) -> str:
        """Name the team that should handle a customer's message."""
        result = await router.acall(context=message)
        return (
            result.value if result.source in ("rule", "learned", "model") else "Not sure. Ask the customer."
        )

    return agent
