"""What a user asks for, from a request to a result: fit, predict, compare and the rest."""
