class Pruner(object):
    def __init__(self, keep):
        self._keep = keep
        self._dropped = 0

    def drop_next(self):
        self._keep[self._dropped % len(self._keep)] = 0
        self._dropped += 1
