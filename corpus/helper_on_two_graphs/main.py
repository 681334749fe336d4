import os

from players import Player

players = [Player("black", 1.0), Player("white", -3.0)]
for move in range(int(os.environ.get("STEPS", 6))):
    player = players[move % 2]
    print(player.name, "%.4f" % player.play())
