"""`tanksim tournament`: a round robin of the bot files in a folder."""
