"""How the room is running: the floor, charts, alerts and the books."""
