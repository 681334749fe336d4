import itertools


class Feed(object):
    def __init__(self, documents):
        self._documents = itertools.cycle(documents)

    def get_next(self):
        return next(self._documents)


class Worker(object):
    def assign(self, document):
        self.document = document

    def run(self):
        return self.document.split()

    def eval(self):
        return len(self.document)
