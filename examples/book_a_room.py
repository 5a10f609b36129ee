"""Chat for an app that is not a board: its fields refer to the host's own rooms and bookings.

python examples/book_a_room.py [--lm none]
"""

import argparse

from pydantic import BaseModel, ConfigDict, Field

import adjudge


class BookRoom(BaseModel):
    """Book a room for an hour today."""

    room: str = Field(json_schema_extra={"x-reference": "rooms"})
    hour: int = Field(ge=0, le=23, description="When it starts, on a 24-hour clock.")


class CancelBooking(BaseModel):
    """Cancel a booking."""

    model_config = ConfigDict(json_schema_extra={"x-destructive": True})

    booking: str = Field(json_schema_extra={"x-reference": "bookings"})


rooms = {"r1": "Garden room east", "r2": "Garden room west", "r3": "Library"}
bookings = {"r1-14": "Garden room east at 14"}

parser = argparse.ArgumentParser()
parser.add_argument("--lm")
read, history = adjudge.Instructions([BookRoom, CancelBooking], lm=parser.parse_args().lm), []
print("Book a room, or cancel a booking. An empty line ends.")
while message := input("> "):
    proposal = read(
        message=message, history=history, collections={"rooms": rooms, "bookings": bookings}
    ).value
    history += [{"role": "user", "content": message}, {"role": "assistant", "content": proposal.reply}]
    print(proposal.reply, *proposal.instructions, sep="\n  ")
    if any(proposal.destructive) and input("That cannot be undone. Go on? [y/N] ").lower() != "y":
        continue
    for operation in proposal.operations:
        if isinstance(operation, BookRoom):
            bookings[f"{operation.room}-{operation.hour}"] = f"{rooms[operation.room]} at {operation.hour}"
        else:
            bookings.pop(operation.booking, None)
    print("Booked:", ", ".join(bookings.values()) or "nothing")
