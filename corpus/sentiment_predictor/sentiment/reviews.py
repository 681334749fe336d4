import itertools

REVIEWS = ["a fine film", "dull and far too long", "I would see it again", "no"]


def stream(count):
    return itertools.islice(itertools.cycle(REVIEWS), count)
