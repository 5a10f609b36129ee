"""A host's side of a chat: show the proposal, and apply it only once a person approves.

python examples/approve_and_apply.py [--lm none]
"""

import argparse
import uuid

import adjudge

board = {
    "name": "Launch",
    "columns": ["To Do", "Doing", "Done"],
    "cards": [
        {"id": "a41c09e2", "title": "Fix login bug", "column": "Doing"},
        {"id": "7be30d55", "title": "Login page copy", "column": "To Do"},
    ],
}


def apply(operation):
    fields = dict(operation.fields)
    card = next((card for card in board["cards"] if card["id"] == fields.get("card_id")), None)
    match operation.type:
        case "create_card":
            board["cards"].append({"id": uuid.uuid4().hex, "column": board["columns"][0], **fields})
        case "move_card" | "update_card":
            card.update({name: value for name, value in fields.items() if name != "card_id"})
        case "archive_card":
            board["cards"].remove(card)
        case "archive_matching":
            board["cards"] = [
                c for c in board["cards"] if fields["pattern"].lower() not in c["title"].lower()
            ]
        case "rename_board" | "describe_board":
            board.update(fields)
        case "archive_board" | "unarchive_board":
            board["archived"] = operation.type == "archive_board"
        case "move_column":
            board["columns"].remove(fields["column"])
            board["columns"].insert(fields["position"], fields["column"])


parser = argparse.ArgumentParser()
parser.add_argument("--lm")
read, history = adjudge.Instructions(lm=parser.parse_args().lm), []
print("Ask for a change to the board. An empty line ends.")
while message := input("> "):
    proposal = read(message=message, board=board, history=history).value
    history += [{"role": "user", "content": message}, {"role": "assistant", "content": proposal.reply}]
    print(proposal.reply, *proposal.instructions, sep="\n  ")
    if proposal.outcome == "proposal" and input("Apply? [y/N] ").lower() == "y":
        for operation in proposal.operations:
            apply(operation)
        print(*(f"{card['column']}: {card['title']}" for card in board["cards"]), sep="\n")
