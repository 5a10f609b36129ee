"""A LangGraph conditional edge: a program routes each ticket to its team's node, or to a person."""

from typing import TypedDict

from langgraph.graph import START, StateGraph


class Ticket(TypedDict, total=False):
    text: str
    handled_by: str


def build(router):
    def route(ticket: Ticket) -> str:
        result = router(context=ticket["text"])
        return result.value if result.source in ("rule", "learned", "model") and result.value else "person"

    graph, nodes = StateGraph(Ticket), [*router.types, "person"]
    for name in nodes:
        graph.add_node(name, lambda ticket, name=name: {"handled_by": name})
    graph.add_conditional_edges(START, route, nodes)
    return graph.compile()
